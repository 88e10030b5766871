#include "ranking/reading/screen.h"

#include "rank/blanks.h"
#include "ranking/boards/registry.h"
#include "ranking/editions/rows.h"
#include "rpc/message.h"
#include "snapshot/requests.h"
#include "snapshot/view.h"

#include <inttypes.h>

void screen_init(struct screen *screen, struct arena *arena, struct edition edition,
                 size_t most_named) {
    size_t slot_count = (size_t)1 << g_bit_storage(2 * most_named);
    *screen = (struct screen){
        .arena = arena,
        .edition = edition,
        .question.named = arena_alloc(arena, most_named * sizeof(struct live_row)),
        .asked_ms = clock_wall_ms(),
        .slots = ARENA_NEW(arena, uint32_t, slot_count),
        .slot_mask = slot_count - 1,
    };
}

struct live_row *screen_name(struct screen *screen, struct bytes member) {
    struct question *question = &screen->question;
    size_t slot = bytes_hash(member, screen->edition.board->store.incarnation) & screen->slot_mask;
    for (; screen->slots[slot]; slot = (slot + 1) & screen->slot_mask) {
        struct live_row *named = &question->named[screen->slots[slot] - 1];
        if (bytes_equal(named->row.member, member)) {
            return named;
        }
    }
    struct live_row *named = &question->named[question->named_count++];
    screen->slots[slot] = (uint32_t)question->named_count;
    *named = (struct live_row){.row.member = member, .position = UNRANKED};
    return named;
}

static const struct error *check_demand(const struct screen *screen, int64_t expiry_ms) {
    const Manifest *manifest = &screen->snapshot.manifest;
    bool final = manifest_is_final(manifest);
    if (screen->asked_ms >= (final ? manifest->seal.expire_ms : expiry_ms)) {
        return view_not_kept(screen->arena);
    }
    if (screen->demand.final && !final) {
        return error_new(screen->arena, REASON_PERIOD_NOT_FINAL,
                         "require_final is set, but the period is not final");
    }
    if (manifest->version < screen->demand.min_version &&
        (final || !screen->edition.board->store.live)) {
        return error_new(screen->arena, REASON_VERSION_NOT_PUBLISHED,
                         "min_version is %" PRId64 ", but the newest snapshot is %" PRId64,
                         screen->demand.min_version, manifest->version);
    }
    return nullptr;
}

const struct error *screen_open(struct screen *screen) {
    const struct edition *edition = &screen->edition;
    int64_t expiry_ms = board_expiry_ms(edition->board, edition->period);
    bool live = edition->board->store.live;
    if (live && !screen->demand.final && !scores_seem_closed(edition->scores) &&
        screen->asked_ms < expiry_ms) {
        return nullptr;
    }
    const struct error *error =
        follower_get(edition_follower(edition), screen->arena, screen->demand, &screen->snapshot);
    if (screen_is_final(screen)) {
        screen->snapshot.list = blanks_open(screen->arena, screen->snapshot.list);
    } else if (live) {
        screen->snapshot.list = nullptr;
    }
    error = error ? error : check_demand(screen, expiry_ms);
    screen->opened = !error;
    return error;
}

bool screen_is_erased(const struct screen *screen, struct bytes member) {
    struct bytes erasing = screen->snapshot.erasing;
    uint64_t erasure = erasing.size ? erasure_of(edition_shelf(&screen->edition), member) : 0;
    for (size_t at = 0; at + ERASURE_SIZE <= erasing.size; at += ERASURE_SIZE) {
        if (bytes_get_number(erasing.data + at, ERASURE_SIZE) == erasure) {
            return true;
        }
    }
    return blanks_is_stand_in(member);
}

/* Those that a final lacks are looked up too, to tell the hidden from the missing. */
static const struct error *find_in_final(struct screen *screen) {
    struct live_row *named = screen->question.named;
    size_t count = screen->question.named_count;
    struct placed_row *found = ARENA_NEW(screen->arena, struct placed_row, count);
    struct live_row *others = ARENA_NEW(screen->arena, struct live_row, count);
    for (size_t i = 0; i < count; i++) {
        found[i].row.member = named[i].row.member;
    }
    const struct list *list = screen->snapshot.list;
    const struct error *error = list->find(list, screen->arena, found, count);
    size_t other_count = 0;
    for (size_t i = 0; !error && i < count; i++) {
        bool exists =
            found[i].position != UNRANKED && !screen_is_erased(screen, found[i].row.member);
        named[i] = (struct live_row){found[i].row, exists,
                                     .position = exists ? found[i].position : UNRANKED};
        others[other_count].row.member = found[i].row.member;
        other_count += !exists;
    }
    error = error ? error : edition_get(&screen->edition, screen->arena, others, other_count);
    for (size_t i = 0; !error && i < other_count; i++) {
        struct live_row *row = screen_name(screen, others[i].row.member);
        row->row = others[i].row;
        row->hidden = others[i].hidden;
    }
    return error;
}

/* Erasing moves a row among those that differ from it only by id, but changes no position in
 * that version. */
static void anchor_by_position(struct screen *screen) {
    struct question *question = &screen->question;
    int64_t position = screen->bound_place.position;
    if (question_has_bound(question) && screen->bound_place.version > 0 &&
        screen->bound_place.version == screen->snapshot.manifest.version) {
        struct window window = question_window(question, screen->snapshot.list->total, position);
        question->anchor = ANCHOR_POSITION;
        question->position = window.first;
        question->size = window.count;
    }
}

static const struct error *ask_snapshot(struct screen *screen) {
    struct question *question = &screen->question;
    const struct list *list = screen->snapshot.list;
    enum ties ties = screen->edition.board->store.ties;
    const struct error *error = nullptr;
    anchor_by_position(screen);
    if (screen_is_final(screen)) {
        error = question->named_count > 0 ? find_in_final(screen) : nullptr;
    } else if (question->named_count > 0) {
        error = screen->rows_given ? nullptr
                                   : edition_get(&screen->edition, screen->arena, question->named,
                                                 question->named_count);
        error = error ? error
                      : splice_open(screen->arena, list, ties, question->named,
                                    question->named_count, &list);
    }
    return error ? error : question_answer(question, screen->arena, list, ties, &screen->answer);
}

/* A final goes at its own time, even if the board's retention has been lengthened since. */
static const struct error *check_not_purged(const struct screen *screen) {
    const struct edition *edition = &screen->edition;
    bool kept = screen->answer.total > 0 || screen->asked_ms < edition->period.end_ms;
    const struct error *error =
        kept ? nullptr
             : registry_await(registry_enroll(edition->boards->redis, screen->arena,
                                              edition->state->subject, ENROLL_NOT),
                              &kept);
    return error || kept ? error : view_not_kept(screen->arena);
}

const struct error *screen_ask(struct screen *screen) {
    struct scores *scores = screen->edition.scores;
    const struct error *error = screen->opened ? nullptr : screen_open(screen);
    if (!error && !screen->snapshot.list) {
        error = scores_answer(scores, screen->arena, &screen->question, &screen->answer);
        /* It may have turned out to be closed, and so perhaps final. */
        error = error || screen->opened ? error : screen_open(screen);
    }
    error = error || !screen->snapshot.list ? error : ask_snapshot(screen);
    return error ? error : check_not_purged(screen);
}

Rankfeed__V1__View *screen_view(const struct screen *screen) {
    Cadence cadence = board_cadence(screen->edition.board, screen->edition.period);
    const Manifest *manifest = screen->snapshot.list ? &screen->snapshot.manifest : nullptr;
    Rankfeed__V1__View *view =
        view_of_manifest(screen->arena, manifest, &cadence, screen->answer.total);
    view->as_of_time =
        manifest ? view->as_of_time : message_timestamp(screen->arena, screen->asked_ms);
    return view;
}
