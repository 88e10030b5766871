#include "cli/files/import.h"

#include "base/check.h"
#include "cli/text/date.h"
#include "cli/text/json.h"
#include "cli/text/progress.h"

#include <inttypes.h>

static struct reading read_time(void *context, size_t, struct bytes cell, int way) {
    struct import *import = context;
    struct reading time =
        date_read(cell.data, import->zone, (enum date_order)way, import->date_format);
    time.fault = time.fault ? time.fault : import->check_time(import, time.value);
    return time;
}

int64_t import_time(const struct import *import, struct bytes cell) {
    return date_read(cell.data, import->zone, (enum date_order)import->times.way,
                     import->date_format)
        .value;
}

/* A name that a flag gives one column is no other's. */
static void withhold_name(struct sheet *sheet, const struct sheet_column *owner) {
    for (struct sheet_column *other = sheet->columns; other < sheet->columns + sheet->column_count;
         other++) {
        GArray *names = arena_array(sheet->arena, sizeof(char *));
        for (const char *const *name = other->names; *name; name++) {
            g_array_append_vals(names, name,
                                other == owner ||
                                    !sheet_names_match(bytes_of(*name), owner->names[0]));
        }
        other->names = (void *)g_array_append_vals(names, &(char *){nullptr}, 1)->data;
    }
}

static const struct error *name_columns(struct invocation *invocation, struct sheet *sheet) {
    for (struct sheet_column *column = sheet->columns;
         column < sheet->columns + sheet->column_count; column++) {
        const char *given = column->flag ? argument(invocation, column->flag) : nullptr;
        if (given) {
            const char **names = ARENA_NEW(sheet->arena, const char *, 2);
            names[0] = *given ? given : nullptr;
            column->names = names;
            column->required |= *given != '\0';
        }
        if (given && *given) {
            withhold_name(sheet, column);
        }
    }
    for (const struct sheet_column *column = sheet->columns;
         column < sheet->columns + sheet->column_count; column++) {
        if (column->required && !column->names[0]) {
            return invocation_misuse(invocation, "--%s must name a column of its own",
                                     column->flag);
        }
    }
    return nullptr;
}

const struct error *import_begin(struct import *import, struct invocation *invocation,
                                 struct sheet sheet) {
    import->invocation = invocation;
    import->sheet = sheet;
    import->sheet.arena = invocation->arena;
    import->sheet.context = import;
    import->zone = invocation_zone(invocation);
    import->date_format = argument(invocation, "date-format");
    import->times = (struct doubt){read_time, import, .way = EITHER_WAY,
                                   .advice = "could have the day or the month first; say which "
                                             "with --date-format, such as %d/%m/%Y"};
    const struct error *error = name_columns(invocation, &import->sheet);
    return error ? error : upload_new(invocation->arena, sheet.column_count, &import->upload);
}

const struct error *import_read(struct import *import) {
    const struct error *error = sheet_read(&import->sheet, argument(import->invocation, "FILE"),
                                           argument(import->invocation, "encoding"));
    return error ? error : doubt_settle(&import->times, EITHER_WAY);
}

const struct error *import_finish(struct import *import, const struct error *error,
                                  batch_sender *send, json_t **reply) {
    progress_clear();
    if (error && !import->invocation->misused) {
        struct error unchecked = *error;
        unchecked.message =
            arena_printf(import->invocation->arena, "%s\nNothing was imported.", error->message);
        return error_copy(import->invocation->arena, &unchecked);
    }
    error = error ? error : upload_send(import->upload, send, import);
    if (!error) {
        struct upload_counts counts = upload_counts(import->upload);
        *reply = json_pack("{s:I,s:I}", "imported", (json_int_t)counts.stored, "already_there",
                           (json_int_t)counts.repeated);
    }
    return error;
}

const struct error *import_check_id(struct import *import, const struct sheet_row *row,
                                    size_t column) {
    const char *fault = check_id_fault(row->cells[column]);
    return fault ? sheet_cell_fault(&import->sheet, row, column, fault) : nullptr;
}

const struct error *import_check_bytes(struct import *import, const struct sheet_row *row,
                                       size_t column, size_t limit) {
    struct bytes coded = row->cells[column + 1];
    size_t digits = strspn(coded.data, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    size_t padding = strspn(coded.data + digits, "=");
    const char *fault = nullptr;
    if (coded.size % 4 != 0 || padding > 2 || digits + padding != coded.size) {
        fault = "is not base64";
    } else if (coded.size > 0 && row->cells[column].size > 0) {
        fault = "stands beside text; leave one of them empty";
    } else if (row->cells[column].size + digits * 3 / 4 > limit) {
        fault = arena_printf(import->sheet.arena, "is over %zu bytes", limit);
    }
    return fault ? sheet_cell_fault(&import->sheet, row, column + (coded.size > 0), fault)
                 : nullptr;
}

struct bytes import_bytes(struct arena *arena, const struct sheet_row *row, size_t column) {
    if (row->cells[column + 1].size == 0) {
        return row->cells[column];
    }
    gsize size = 0;
    const guchar *data =
        g_base64_decode_inplace(arena_printf(arena, "%s", row->cells[column + 1].data), &size);
    return (struct bytes){(const char *)data, size};
}

void import_show(struct invocation *invocation, json_t *reply, const char *noun, GString *out) {
    int64_t imported = json_number_at(reply, "imported");
    int64_t repeated = json_number_at(reply, "already_there");
    g_string_append_printf(out, "Imported %" PRId64 " %s%s.\n", imported, noun,
                           imported == 1 ? "" : "s");
    if (repeated > 0) {
        g_string_append_printf(
            out, "Passed over %" PRId64 ", which an earlier run dealt with.%s\n", repeated,
            argument(invocation, "BOARD") ? " --again LABEL adds a file's scores again." : "");
    }
    if (json_at(reply, "time_column")) {
        g_string_append_printf(
            out, "Times are from the column %s, and in %s where they have no offset.\n",
            table_cell(invocation->arena, json_at(reply, "time_column"), STYLE_TEXT, nullptr),
            invocation_zone_name(invocation));
    }
}
