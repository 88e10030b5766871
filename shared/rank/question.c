#include "rank/question.h"

struct window question_window(const struct question *question, int64_t total, int64_t position) {
    switch (question->anchor) {
    case ANCHOR_VIEWER:
        return position == UNRANKED ? (struct window){}
                                    : window_around(total, position, question->size);
    case ANCHOR_POSITION:
        return window_from(total, question->position, question->size);
    case ANCHOR_BOUND:
        return window_from(total, position, question->size);
    case ANCHOR_BEFORE_BOUND:
        return window_before(position, question->size);
    default:
        return (struct window){};
    }
}

static const struct error *read_window(const struct question *question, struct arena *arena,
                                       const struct list *list, struct answer *answer) {
    struct placed_row anchor = {question->bound, UNRANKED};
    const struct error *error = nullptr;
    if (question_has_bound(question)) {
        error = list->place(list, arena, &anchor, 1);
    } else if (question->anchor == ANCHOR_VIEWER) {
        anchor.position = question->named[0].position;
    }
    answer->window =
        error ? (struct window){} : question_window(question, list->total, anchor.position);
    size_t count = answer->window.count;
    answer->rows = arena_alloc(arena, count * sizeof *answer->rows);
    return count == 0 ? error : list->read(list, arena, answer->window.first, answer->rows, count);
}

static const struct error *rank(const struct question *question, struct arena *arena,
                                const struct list *list, enum ties ties, struct answer *answer) {
    struct placed_row *ranked = arena_alloc(arena, (question->named_count + 1) * sizeof *ranked);
    struct live_row *named = question->named;
    size_t count = 0;
    for (size_t i = 0; i < question->named_count; i++) {
        if (named[i].exists) {
            ranked[count++] = (struct placed_row){named[i].row, named[i].position};
        }
    }
    if (answer->window.count > 0) {
        ranked[count++] = (struct placed_row){answer->rows[0], answer->window.first};
    }
    const struct error *error = list_rank(list, arena, ties, ranked, count);
    for (size_t i = 0; i < question->named_count; i++) {
        named[i].rank = named[i].exists ? ranked++->position + 1 : 0;
    }
    answer->first_rank = answer->window.count > 0 ? ranked->position + 1 : 0;
    return error;
}

const struct error *question_answer(const struct question *question, struct arena *arena,
                                    const struct list *list, enum ties ties,
                                    struct answer *answer) {
    answer->total = list->total;
    const struct error *error = read_window(question, arena, list, answer);
    if (!error && question->counted_count > 0) {
        error = list->place(list, arena, question->counted, question->counted_count);
    }
    return error ? error : rank(question, arena, list, ties, answer);
}
