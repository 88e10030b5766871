#include "cli/commands/rollup_terms.h"

#include "base/limits.h"
#include "cli/text/json.h"

enum term_kind { TERM_WEIGHT, TERM_LAST_PERIODS, TERM_BOOST, TERM_KINDS };

static const char *const flag_names[TERM_KINDS] = {"weight", "last-periods", "boost"};

struct term {
    enum term_kind kind;
    const char *source; /* Null: all. */
    int64_t at_ms;
    int64_t number;
};

/* From the right, since an id may hold anything. Leaves `*text` at what was before, or null. */
static const char *cut_after(char **text, char mark) {
    char *found = *text ? strrchr(*text, mark) : nullptr;
    if (!found) {
        return g_steal_pointer(text);
    }
    *found = '\0';
    return found + 1;
}

static const struct error *read_term(struct invocation *invocation, const char *given,
                                     struct term *term) {
    char *text = arena_printf(invocation->arena, "%s", given);
    bool is_count = term->kind == TERM_LAST_PERIODS;
    const struct flag flag = {flag_names[term->kind], .number = &term->number,
                              .min = is_count ? 1 : -LIMIT_WEIGHT,
                              .max = is_count ? LIMIT_ROLLUP_PERIODS : LIMIT_WEIGHT};
    const struct error *error = flag_assign(invocation->arena, &flag, cut_after(&text, '='));
    if (error || (term->kind == TERM_BOOST && !text)) {
        return invocation_misuse(invocation, "%s",
                                 error ? error->message : "--boost must be such as 2026-12-25=2");
    }
    if (term->kind == TERM_WEIGHT && term->number == 0) {
        return invocation_misuse(invocation,
                                 "--weight cannot be 0; a --boost of 0 leaves a period out");
    }
    if (term->kind == TERM_BOOST) {
        error = invocation_read_time(invocation, "--boost", cut_after(&text, '@'), &term->at_ms);
    }
    term->source = text;
    return error;
}

static void set_boost(struct arena *arena, Rankfeed__V1__RollupSource *source, struct term term) {
    Rankfeed__V1__Boost **boosts = ARENA_NEW(arena, Rankfeed__V1__Boost *, source->n_boosts + 1);
    size_t count = 0;
    for (size_t i = 0; i < source->n_boosts; i++) {
        boosts[count] = source->boosts[i];
        count += ms_of_timestamp(source->boosts[i]->at) != term.at_ms;
    }
    boosts[count] = message_new(arena, &rankfeed__v1__boost__descriptor);
    boosts[count]->at = message_timestamp(arena, term.at_ms);
    boosts[count]->weight = term.number;
    source->boosts = boosts;
    source->n_boosts = count + 1;
}

static const struct error *apply(struct invocation *invocation, Rankfeed__V1__Rollup *rollup,
                                 struct term term) {
    bool found = false;
    for (size_t i = 0; i < rollup->n_sources; i++) {
        Rankfeed__V1__RollupSource *source = rollup->sources[i];
        if (term.source && strcmp(term.source, source->board_id) != 0) {
            continue;
        }
        found = true;
        if (term.kind == TERM_WEIGHT) {
            source->weight = term.number;
        } else if (term.kind == TERM_LAST_PERIODS) {
            source->last_periods = (int32_t)term.number;
        } else {
            set_boost(invocation->arena, source, term);
        }
    }
    return found ? nullptr
                 : invocation_misuse(invocation, "--%s names no source of the rollup",
                                     flag_names[term.kind]);
}

bool rollup_terms_given(const struct invocation *invocation) {
    bool given = argument(invocation, "no-boosts");
    for (enum term_kind kind = 0; kind < TERM_KINDS; kind++) {
        given |= argument(invocation, flag_names[kind]) != nullptr;
    }
    return given;
}

const struct error *rollup_terms_apply(struct invocation *invocation,
                                       Rankfeed__V1__Rollup *rollup) {
    if (!rollup) {
        return rollup_terms_given(invocation)
                   ? invocation_misuse(invocation,
                                       "only a rollup has weights, boosts and last periods")
                   : nullptr;
    }
    for (size_t i = 0; argument(invocation, "no-boosts") && i < rollup->n_sources; i++) {
        rollup->sources[i]->n_boosts = 0;
    }
    const struct error *error = nullptr;
    for (enum term_kind kind = 0; kind < TERM_KINDS; kind++) {
        for (char *const *text = arguments(invocation, flag_names[kind]); !error && *text; text++) {
            struct term term = {.kind = kind};
            error = read_term(invocation, *text, &term);
            error = error ? error : apply(invocation, rollup, term);
        }
    }
    return error;
}
