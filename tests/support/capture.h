// Small captures in the form that `rocprofv3 --att` writes.
//
// A wave's program is instructions with ';' between them. "N*" repeats one, and '@' puts it at a
// distance, as the target of a branch. An s_endpgm is added unless the program ends in "...".
//
// Wave i of a workgroup is on SIMD i % 4 and is recorded as starting 4 * i cycles after the first,
// with 4 cycles for each instruction. Workgroups start 200 cycles apart.
#pragma once

#include "tests/support/cli.h"

#define PLAIN_CU "tests/data/plain-cu.cfg"

typedef struct {
    const char *waves[16]; // of each workgroup
    unsigned workgroups;   // on each CU; default 1
    unsigned resident;     // at once; default all
    unsigned engines;      // default 1
    unsigned busy_cus;     // in each engine; by default there is no occupancy.json
    const char *name;      // default _Z4testPf
    const char *folder;    // in the scratch folder; default "capture"
    unsigned dispatch;     // default 1
} TestCapture;

// Returns the dispatch's folder. The kernel is in code object 7.
const char *write_capture(TestCapture capture);
#define CAPTURE(...) write_capture((TestCapture){__VA_ARGS__})

// Changes the first `from` in one of a folder's files.
void edit_file(const char *folder, const char *name, const char *from, const char *to);
