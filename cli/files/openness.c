#include "cli/files/openness.h"

#include "base/limits.h"
#include "cli/text/json.h"
#include "rank/period.h"

struct openness {
    const Rankfeed__V1__Board *board;
    struct calendar calendar;
    GArray *finals; /* The periods' labels. */

    /* Of the last time asked about. */
    struct period period;
    const char *fault;
};

static const struct error *note_finals(void *context, struct arena *, const void *response) {
    struct openness *openness = context;
    const Rankfeed__V1__ListPeriodsResponse *page = response;
    for (size_t i = 0; i < page->n_periods; i++) {
        if (page->periods[i]->state == RANKFEED__V1__PERIOD_STATE__PERIOD_STATE_FINAL) {
            const Google__Protobuf__Timestamp *start = page->periods[i]->start_time;
            int64_t label =
                period_at(&openness->calendar, start ? ms_of_timestamp(start) : 0).label;
            g_array_append_val(openness->finals, label);
        }
    }
    return nullptr;
}

const struct error *openness_learn(struct invocation *invocation, struct openness **learnt) {
    const Rankfeed__V1__Board *board = invocation->board;
    struct openness *openness = *learnt = ARENA_NEW(invocation->arena, struct openness, 1);
    GTimeZone *zone = zone_named(board->time_zone);
    *openness = (struct openness){
        board,
        {zone ? (enum period_kind)board->period : PERIOD_NONE, zone, (int)board->week_start},
        .finals = arena_array(invocation->arena, sizeof(int64_t))};
    Rankfeed__V1__ListPeriodsRequest request = RANKFEED__V1__LIST_PERIODS_REQUEST__INIT;
    request.board_id = board->id;
    request.page_size = LIMIT_BOARDS_PAGE;
    return cli_list(invocation->cli, invocation->arena, &request.base, note_finals, openness);
}

static int compare_labels(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static const char *period_fault(const struct openness *openness) {
    const Rankfeed__V1__Board *board = openness->board;
    int64_t end_ms =
        MIN(openness->period.end_ms, board->end_time ? ms_of_timestamp(board->end_time) : NEVER_MS);
    if (board->retention &&
        time_plus(end_ms, ms_of_duration(board->retention)) <= clock_wall_ms()) {
        return "is in a period past the board's retention";
    }
    return g_array_binary_search(openness->finals, &openness->period.label, compare_labels, nullptr)
               ? "is in a period that is final"
               : nullptr;
}

const char *openness_fault(struct openness *openness, int64_t ms) {
    const Rankfeed__V1__Board *board = openness->board;
    if (ms > clock_wall_ms() + MINUTE_MS) {
        return "is in the future";
    }
    if (board->start_time && ms < ms_of_timestamp(board->start_time)) {
        return "is before the board's start";
    }
    if (board->end_time && ms >= ms_of_timestamp(board->end_time)) {
        return "is after the board's end";
    }
    if (!period_holds(openness->period, ms)) {
        openness->period = period_at(&openness->calendar, ms);
        openness->fault = period_fault(openness);
    }
    return openness->fault;
}
