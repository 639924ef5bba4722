#include "sim/source/command.h"

#include <string.h>

Command command_copy(const Command *command) {
    Command copy = *command;
    if (command->data)
        copy.data =
            memcpy(NEW_ARRAY(uint8_t, command->data_bytes + 1), command->data, command->data_bytes);
    copy.ranges = command->ranges ? copy_string(command->ranges) : NULL;
    return copy;
}

void command_free(Command *command) {
    free(command->data);
    free(command->ranges);
    command->data = NULL;
    command->ranges = NULL;
}

uint64_t sm_set_size(const SmSet *set) {
    uint64_t size = 0;
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        size += count_bits(set->words[i]);
    return size;
}

SmSet sm_set_within(const SmSet *set, uint64_t count) {
    bool is_all = !sm_set_size(set);
    SmSet within = {0};
    for (uint64_t first = 0; first < count; first += 64)
        within.words[first / 64] = (is_all ? UINT64_MAX : set->words[first / 64]) &
                                   low_bits((unsigned)min_u64(count - first, 64));
    return within;
}
