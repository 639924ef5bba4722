#include "sim/report/lane_picture.h"

#include <inttypes.h>

enum { ROWS_BEFORE = 3, MARGINS = 20 };

static size_t first_difference(const LaneHistory *a, const LaneHistory *b) {
    for (size_t i = 0; i < a->rows.count && i < b->rows.count; i++) {
        if (a->rows.items[i].pc != b->rows.items[i].pc ||
            a->rows.items[i].active != b->rows.items[i].active)
            return i;
    }
    return SIZE_MAX;
}

static size_t first_parting(const LaneHistory *history) {
    for (size_t i = 1; i < history->rows.count; i++) {
        if (history->rows.items[i].active != history->rows.items[0].active)
            return i;
    }
    return 0;
}

static void draw_row(const LaneHistory *history, size_t index, unsigned lanes, Text *text) {
    if (index >= history->rows.count) {
        text_add(text, "%*s", (int)lanes + MARGINS, "");
        return;
    }
    const LaneRow *row = &history->rows.items[index];
    text_add(text, "  %04" PRIx64 " ", row->pc);
    for (unsigned lane = 0; lane < lanes; lane++)
        text_add(text, "%c", row->guard & bit(lane) ? '#' : row->active & bit(lane) ? 'o' : '.');
    text_add(text, " %-12s", row->opcode);
}

static void end_line(Text *text) {
    while (text->count && text->items[text->count - 1] == ' ')
        text->count--;
    text_add(text, "\n");
}

void draw_lanes(const LaneHistory *histories, size_t count, unsigned lanes, uint64_t most_rows,
                Text *text) {
    size_t start = count > 1 ? first_difference(&histories[0], &histories[1]) : SIZE_MAX;
    if (count > 1 && start == SIZE_MAX)
        text_add(text, "The two policies run it alike.\n");
    else if (count > 1)
        text_add(text, "The two policies first differ at instruction %zu.\n", start + 1);
    start = start == SIZE_MAX ? first_parting(histories) : start;
    start -= min_u64(start, ROWS_BEFORE);
    text_add(text,
             "Lane 0 is on the left.  # runs   o is predicated off   . is idle or gone\n\n%6s", "");
    size_t longest = 0;
    for (const LaneHistory *history = histories; history < histories + count; history++) {
        char *title = format_string("%s: %s instructions", history->policy,
                                    label_count(history->rows.count).text);
        text_add(text, "  %-*s", (int)lanes + MARGINS - 2, title);
        free(title);
        longest = max_u64(longest, history->rows.count);
    }
    end_line(text);
    size_t end = start + min_u64(most_rows, longest - start);
    for (size_t index = start; index < end; index++) {
        text_add(text, "%6zu", index + 1);
        for (size_t side = 0; side < count; side++)
            draw_row(&histories[side], index, lanes, text);
        end_line(text);
    }
    if (end < longest)
        text_add(text, "%zu more; --rows shows them.\n", longest - end);
}
