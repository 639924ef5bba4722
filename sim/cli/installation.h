// lanesim's own files. They are found from where the program is, so an installed tree can be moved.
#pragma once

#include "sim/base/error.h"

// Each is newly allocated; those with an error may be NULL.
char *own_path(void);
char *find_stand_ins(Error *error);
char *find_samples(Error *error);
char *find_headers(Error *error);

// Lets this process and its children find the tools that `make test` installed in the source tree.
void add_installed_tools(void);

void put_first_in(const char *variable, const char *entry);
