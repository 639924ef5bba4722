// Opening a page in headless Chromium.
#pragma once

#include "tests/support/cli.h"

bool have_browser(void);

// The document once its scripts, and then `script` unless that is NULL, have run. `fragment`
// follows the page's address. Checks that the console stayed empty.
const char *open_in_browser(const char *path, const char *fragment, const char *script);

size_t occurrences(const char *text, const char *part);
