#include "tests/support/browser.h"

bool have_browser(void) {
    return have_program("chromium");
}

const char *open_in_browser(const char *path, const char *fragment, const char *script) {
    if (script)
        path = write_scratch("scripted.html",
                             formatted("%s<script>%s</script>", read_whole(path, NULL), script));
    // The sandbox does not start for root or in a container. No name resolves, so nothing is
    // fetched.
    const char *const words[] = {"chromium",
                                 "--headless",
                                 "--no-sandbox",
                                 "--disable-gpu",
                                 "--disable-background-networking",
                                 "--host-resolver-rules=MAP * ~NOTFOUND",
                                 "--enable-logging=stderr",
                                 formatted("--user-data-dir=%s", scratch("browser")),
                                 "--dump-dom",
                                 formatted("file://%s%s", path, fragment),
                                 NULL};
    Finished finished = run_process(words, NULL);
    const char *console = strstr(keep(finished.err), ":CONSOLE");
    CHECK_EQUAL(finished.status, 0);
    CHECK_STRING(console ? console : "", "");
    return keep(finished.out);
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at += strlen(part))
        count++;
    return count;
}
