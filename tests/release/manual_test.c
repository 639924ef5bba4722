// The commands that the manual's first pages show are run as they stand.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#include <ctype.h>
#include <glob.h>
#include <unistd.h>

// A line that ends in a comment needs what the comment says, such as a GPU.
static void run_commands_in(const char *page) {
    if (!have_cuda_tools() || !have_hip_tools())
        return;
    const char *build = keep(realpath(keep(path_beside(lanesim_path(), ".")), NULL));
    REQUIRE(symlink(build, scratch("build")) == 0 &&
            symlink(keep(realpath("traces", NULL)), scratch("traces")) == 0);
    const char *path = formatted("PATH=%s:%s:%s:/usr/local/cuda/bin", build,
                                 getenv("LANESIM_TOOLS"), getenv("PATH"));
    char *rest = NULL;
    for (char *line = strtok_r(read_whole(page, NULL), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (strchr(line, '#') ||
            !(starts_with(line, "    lanesim ") || starts_with(line, "    build/lanesim ") ||
              starts_with(line, "    nvcc ")))
            continue;
        Finished finished =
            run_process((const char *const[]){"env", path, "sh", "-c", line, NULL}, scratch(""));
        keep(finished.out);
        keep(finished.err);
        CHECK_STRING(finished.status ? formatted("%s: %s", line, finished.err) : "", "");
    }
}

TEST(the_readmes_commands_work) {
    run_commands_in("README.md");
}

TEST(the_commands_for_getting_started_work) {
    run_commands_in("docs/getting-started.md");
}

TEST(the_commands_for_labs_work) {
    run_commands_in("docs/labs.md");
}

TEST(the_sweep_files_of_the_worked_studies_open) {
    glob_t studies;
    REQUIRE(glob("docs/study/*.cfg", 0, NULL, &studies) == 0);
    const char *plugin = scratch("tokens.c");
    CHECK_EQUAL(LANESIM("plugin", "new", "bypass", plugin).status, 0);
    for (size_t i = 0; i < studies.gl_pathc && have_cuda_tools(); i++)
        CHECK_EQUAL(LANESIM("sweep", studies.gl_pathv[i], "--plugin", plugin, "--out",
                            scratch("out"), "--dry-run")
                        .status,
                    0);
    globfree(&studies);
}

TEST(the_page_of_commands_is_up_to_date) {
    CHECK_STRING(read_whole("docs/commands.md", NULL), LANESIM("help", "commands").out);
}

// An anchor is a heading in lower case, with hyphens for blanks and no other punctuation.
static bool has_anchor(const char *page, const char *anchor) {
    for (const char *at = read_whole(page, NULL); (at = strstr(at, "\n#"));) {
        Text made = {0};
        for (at += strspn(at + 1, "#") + 2; *at && *at != '\n'; at++) {
            if (isalnum((unsigned char)*at) || strchr(" -_", *at))
                text_add(&made, "%c", *at == ' ' ? '-' : tolower(*at));
        }
        bool matches = strcmp(text_string(&made), anchor) == 0;
        text_free(&made);
        if (matches)
            return true;
    }
    return false;
}

TEST(every_link_in_the_manual_leads_to_a_file_and_a_heading) {
    glob_t pages;
    REQUIRE(glob("{README.md,docs/*.md,docs/examples/*.md}", GLOB_BRACE, NULL, &pages) == 0);
    for (char **page = pages.gl_pathv; *page; page++) {
        for (const char *at = read_whole(*page, NULL); (at = strstr(at, "](")); at++) {
            const char *target = formatted("%.*s", (int)strcspn(at + 2, ")#"), at + 2);
            if (strstr(target, "://"))
                continue;
            const char *file = *target ? keep(path_beside(*page, target)) : *page;
            const char *rest = at + 2 + strlen(target);
            const char *anchor = formatted("%.*s", (int)strcspn(rest, ")"), rest);
            bool is_there = path_exists(file) && (!*anchor || has_anchor(file, anchor + 1));
            CHECK_STRING(is_there ? "" : formatted("%s: %s%s", *page, target, anchor), "");
        }
    }
    globfree(&pages);
}
