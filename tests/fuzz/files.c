/* Imported files, and the numbers and times in their cells. */
#include "fuzz.h"

#include "cli/files/sheet.h"
#include "cli/text/date.h"
#include "cli/text/decimal.h"
#include "rank/period.h"

#include <sys/mman.h>
#include <unistd.h>

static const struct error *take_row(void *arena, const struct sheet_row *row) {
    for (int way = 0; way < 2; way++) {
        struct reading score = decimal_read(row->cells[1], 2, (enum decimal_mark)way);
        struct bytes again = bytes_of(decimal_format(arena, score.value, 2));
        g_assert(decimal_read(again, 2, MARK_POINT).value == score.value);
        date_read(row->cells[2].data, zone_named("America/Santiago"), (enum date_order)way,
                  nullptr);
    }
    date_read_typed(row->cells[2].data, zone_named("Asia/Seoul"), 0);
    return nullptr;
}

void fuzz(struct arena *arena, struct bytes input) {
    const char *const encodings[] = {nullptr, nullptr, "CP949", "UTF-16"};
    const char *encoding = encodings[take_byte(&input) % G_N_ELEMENTS(encodings)];
    int file = memfd_create("input", 0);
    g_assert(write(file, input.data, input.size) == (ssize_t)input.size);
    struct sheet sheet = {arena,
                          .columns = {{(const char *[]){"member", nullptr}, "m", .required = true},
                                      {(const char *[]){"score", nullptr}, "s", .required = true},
                                      {(const char *[]){"time", "date", nullptr}, .flag = "t"}},
                          .column_count = 3, .take = take_row, .context = arena};
    sheet_read(&sheet, arena_printf(arena, "/proc/self/fd/%d", file), encoding);
    close(file);
}
