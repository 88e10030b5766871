/* Three rows say where the scores lie, and one count at round bounds gives the buckets. */
#include "cli/commands/entries.h"

#include "cli/request.h"
#include "cli/text/json.h"

enum {
    MOST_BUCKETS = 100,
    BAR_WIDTH = 40,
};

struct spread {
    int64_t low;
    int64_t middle;
    int64_t high;
};

static const struct error *find_spread(struct invocation *invocation,
                                       const Rankfeed__V1__CountEntriesRequest *count,
                                       struct spread *spread) {
    Rankfeed__V1__ListEntriesRequest request = RANKFEED__V1__LIST_ENTRIES_REQUEST__INIT;
    request.board_id = count->board_id;
    request.at = count->at;
    request.page_size = 1;
    request.start_case = RANKFEED__V1__LIST_ENTRIES_REQUEST__START_START_POSITION;
    int64_t scores[3] = {};
    int64_t total = 1;
    for (int64_t i = 0; i < 3; i++) {
        const Rankfeed__V1__ListEntriesResponse *page = nullptr;
        request.start_position = MAX(total * i / 2, 1);
        const struct error *error =
            cli_call(invocation->cli, invocation->arena, &request.base, &page);
        if (error) {
            return error;
        }
        total = page->view->total;
        scores[i] = page->n_entries ? page->entries[0]->score : scores[MAX(i - 1, 0)];
    }
    *spread = (struct spread){MIN(scores[0], scores[2]), scores[1], MAX(scores[0], scores[2])};
    return nullptr;
}

/* 1, 2, 5, 10, 20 and so on. */
static __int128 round_number(int index) {
    __int128 number = (int[]){1, 2, 5}[index % 3];
    for (; index >= 3; index -= 3) {
        number *= 10;
    }
    return number;
}

static size_t even_bounds(struct spread spread, int64_t buckets, int64_t *bounds) {
    int index = 0;
    while (((__int128)spread.high - spread.low) / round_number(index) >= buckets - 1) {
        index++;
    }
    __int128 step = round_number(index);
    size_t count = 0;
    for (__int128 bound = spread.low - (spread.low % step + step) % step + step;
         bound <= spread.high; bound += step) {
        bounds[count++] = (int64_t)bound;
    }
    return count;
}

static size_t growing_bounds(struct spread spread, int stride, int64_t *bounds) {
    size_t count = 0;
    for (int index = 0; round_number(index) <= spread.high; index += stride) {
        bounds[count] = (int64_t)round_number(index);
        count += bounds[count] > spread.low;
    }
    return count;
}

/* The first score of each bucket but the lowest. They grow if even ones would put most members in
 * the first. */
static size_t choose_bounds(struct spread spread, int64_t buckets, int64_t *bounds) {
    size_t count = even_bounds(spread, buckets, bounds);
    if (count < 2 || spread.low < 0 || spread.middle >= bounds[0] || bounds[1] - bounds[0] == 1) {
        return count;
    }
    count = growing_bounds(spread, 1, bounds);
    count = (int64_t)count < buckets ? count : growing_bounds(spread, 3, bounds);
    return (int64_t)count < buckets ? count : even_bounds(spread, buckets, bounds);
}

static const struct error *ask_histogram(struct invocation *invocation, json_t **reply) {
    Rankfeed__V1__CountEntriesRequest *request = nullptr;
    struct spread spread = {};
    int64_t buckets = 0;
    const struct error *error = argument_read(
        invocation, (struct flag){"buckets", .number = &buckets, .min = 2, .max = MOST_BUCKETS});
    error = error ? error : invocation_find_board(invocation);
    error = error ? error : request_build(invocation, &request);
    error = error ? error : find_spread(invocation, request, &spread);
    if (error) {
        return error;
    }
    int64_t bounds[MOST_BUCKETS];
    size_t count = request->n_scores = choose_bounds(spread, buckets, bounds);
    bool ascending = invocation->board->order == RANKFEED__V1__ORDER__ORDER_ASCENDING;
    request->scores = ARENA_NEW(invocation->arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        request->scores[i] = bounds[i] - ascending;
    }
    const Rankfeed__V1__CountEntriesResponse *response = nullptr;
    error = cli_call(invocation->cli, invocation->arena, &request->base, &response);
    if (error || response->n_counts != count) {
        return error;
    }
    int64_t total = response->view->total;
    json_t *rows = json_array();
    for (int64_t i = 0, passed = 0; total > 0 && i <= (int64_t)count; i++) {
        bool last = i == (int64_t)count;
        int64_t below = last        ? total
                        : ascending ? response->counts[i]
                                    : total - response->counts[i];
        json_array_append_new(rows,
                              json_pack("{s:I,s:I,s:I}", "from_score",
                                        (json_int_t)(i ? bounds[i - 1] : spread.low), "to_score",
                                        (json_int_t)(last ? spread.high : bounds[i] - 1), "count",
                                        (json_int_t)(below - passed)));
        passed = below;
    }
    *reply =
        json_pack("{s:o,s:o}", "buckets", rows, "view", json_of_message(&response->view->base));
    return nullptr;
}

static void show_histogram(struct invocation *invocation, json_t *reply, GString *out) {
    json_t *buckets = json_at(reply, "buckets");
    int64_t most = 1;
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        most = MAX(most, json_number_at(json_array_get(buckets, i), "count"));
    }
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        json_t *bucket = json_array_get(buckets, i);
        g_autofree char *bar = g_strnfill(
            (gsize)((json_number_at(bucket, "count") * BAR_WIDTH + most - 1) / most), '#');
        json_object_set_new(bucket, "bar", json_string(bar));
    }
    table_append(out, invocation->arena, invocation->command->columns, buckets, nullptr);
    view_show(invocation, reply, out);
}

const struct command histogram_commands[] = {
    {"histogram", "Show how a board's scores are spread", "histogram season --buckets 10",
     PARAMETERS(OPERAND("BOARD", "board_id"),
                FLAG("buckets", nullptr, "The most to use", .placeholder = "N", .fallback = "24"),
                READ_FLAGS),
     &rankfeed__v1__count_entries_request__descriptor,
     .columns =
         COLUMNS(COLUMN("FROM", "from_score", STYLE_NUMBER), COLUMN("TO", "to_score", STYLE_NUMBER),
                 COLUMN("MEMBERS", "count", STYLE_NUMBER), COLUMN("", "bar", STYLE_TEXT)),
     .watches = true, .on_console = true, .ask = ask_histogram, .show = show_histogram},
    {},
};
