/* The first `room` references past a bound, of all that are offered: in order, and each once. */
#pragma once

#include "feed/ref.h"

struct selection {
    struct ref bound;
    size_t room;
    bool rising; /* Oldest first, and without imports: for a poll. Otherwise newest first. */
    size_t count;
    struct ref *refs;
};

static inline bool selection_precedes(const struct selection *selection, struct ref a,
                                      struct ref b) {
    return selection->rising ? ref_newer(b, a) : ref_newer(a, b);
}

/* Whether a reference that comes after this one could still get in. */
static inline bool selection_wants_past(const struct selection *selection, struct ref ref) {
    return selection->count < selection->room ||
           selection_precedes(selection, ref, selection->refs[selection->count - 1]);
}

static inline bool selection_admits(const struct selection *selection, struct ref ref) {
    return selection_precedes(selection, selection->bound, ref) &&
           selection_wants_past(selection, ref) && !(selection->rising && ref_is_import(ref));
}

/* Whether it could want anything that is no newer than `floor`. */
static inline bool selection_reaches(const struct selection *selection, struct ref floor) {
    return floor.stamp > 0 && (selection->rising ? ref_newer(floor, selection->bound)
                                                 : selection_wants_past(selection, floor));
}

/* Reorders `refs`. */
void selection_offer(struct selection *selection, struct arena *arena, struct ref *refs,
                     size_t count);
