#include "tests/support/table.h"

#include "sim/base/csv_reader.h"

static bool any_line(const char *line, char separator) {
    return strchr(line, separator) != NULL;
}

json_t *read_table(const char *path, const char *some_column) {
    CsvReader reader;
    Error error = {0};
    json_t *table = json_array();
    REQUIRE(csv_open(&reader, path, some_column, &error));
    size_t count = reader.fields.count;
    const char **columns = keep(NEW_ARRAY(const char *, count));
    for (size_t i = 0; i < count; i++)
        columns[i] = formatted("%s", csv_field(&reader, i));
    while (csv_next(&reader, any_line, &error)) {
        json_t *row = json_object();
        REQUIRE(reader.fields.count == count);
        for (size_t i = 0; i < count; i++)
            json_object_set_new(row, columns[i], json_string(csv_field(&reader, i)));
        json_array_append_new(table, row);
    }
    REQUIRE(!failed(&error));
    csv_close(&reader);
    return table;
}

const json_t *find_row(const json_t *table, const char *const *cells) {
    const json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(table); i++) {
        const json_t *row = json_array_get(table, i);
        const char *const *cell = cells;
        while (*cell && strcmp(string_in(row, cell[0]), cell[1]) == 0)
            cell += 2;
        REQUIRE(*cell || !found);
        found = *cell ? found : row;
    }
    REQUIRE(found);
    return found;
}

double number_in_row(const json_t *row, const char *column) {
    REQUIRE(*string_in(row, column));
    return strtod(string_in(row, column), NULL);
}
