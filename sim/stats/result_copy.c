// A result that outlasts its launch.
#include "sim/stats/result.h"

#include <string.h>

typedef struct {
    KernelResult result;
    Detail detail;
    Notes notes;
    ARRAY(char *) strings;
} Copy;

static void keep(Copy *copy, const char **text) {
    if (!*text)
        return;
    char *own = copy_string(*text);
    ARRAY_PUSH(&copy->strings, own);
    *text = own;
}

static void *duplicate(const void *items, size_t bytes) {
    return bytes ? memcpy(allocate(1, bytes), items, bytes) : NULL;
}

#define OWN(array)                                                                                 \
    ((array)->items = duplicate((array)->items, (array)->count * sizeof *(array)->items),          \
     (array)->capacity = (array)->count)

static void keep_detail(Copy *copy) {
    Detail *detail = &copy->detail;
    *detail = *copy->result.detail;
    copy->result.detail = detail;
    OWN(&detail->warps);
    OWN(&detail->instructions);
    OWN(&detail->activity.points);
    OWN(&detail->events);
    ARRAY_FOR_EACH(WarpSpan, warp, &detail->warps)
        keep(copy, &warp->name);
    ARRAY_FOR_EACH(HotInstruction, instruction, &detail->instructions)
        keep(copy, &instruction->text);
}

KernelResult *result_copy(const KernelResult *result) {
    Copy *copy = NEW(Copy);
    copy->result = *result;
    keep(copy, &copy->result.mangled);
    keep(copy, &copy->result.ranges);
    for (size_t i = 0; i < result->hot_count; i++)
        keep(copy, &copy->result.hot[i].text);
    for (size_t i = 0; i < result->branch_count; i++)
        keep(copy, &copy->result.branches[i].text);
    ARRAY_FOR_EACH(char *const, note, result->notes)
        notes_add(&copy->notes, "%s", *note);
    copy->result.notes = &copy->notes;
    if (result->detail)
        keep_detail(copy);
    return &copy->result;
}

void result_free(KernelResult *result) {
    Copy *copy = (Copy *)result;
    ARRAY_FOR_EACH(char *const, text, &copy->strings)
        free(*text);
    free(copy->strings.items);
    notes_free(&copy->notes);
    detail_free(&copy->detail);
    free(copy);
}
