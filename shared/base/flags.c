#include "base/flags.h"

#include "base/clock.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

static const struct {
    const char *suffix;
    int64_t ms;
} units[] = {{"d", DAY_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};

static const char *const switch_values[] = {"false", "true", "0", "1", NULL};

static const char *format_duration(struct arena *arena, int64_t ms) {
    size_t unit = 0;
    while (ms % units[unit].ms != 0 || (ms == 0 && units[unit].ms > SECOND_MS)) {
        unit++;
    }
    return arena_printf(arena, "%" PRId64 "%s", ms / units[unit].ms, units[unit].suffix);
}

static bool parse_duration(const char *text, int64_t *ms) {
    char *suffix = NULL;
    int64_t count = g_ascii_strtoll(text, &suffix, 10);
    for (size_t i = 0; suffix != text && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(suffix, units[i].suffix) == 0) {
            return !__builtin_mul_overflow(count, units[i].ms, ms);
        }
    }
    return false;
}

static int find_choice(const char *const *choices, const char *text) {
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(choices[i], text) == 0) {
            return i;
        }
    }
    return -1;
}

/* Returns NULL, or what `text` should have been. */
static const char *assign(struct arena *arena, const struct flag *flag, const char *text) {
    if (flag->text) {
        *flag->text = arena_printf(arena, "%s", text);
    } else if (flag->number) {
        if (!g_ascii_string_to_signed(text, 10, flag->min, flag->max, flag->number, NULL)) {
            return arena_printf(arena, "a whole number from %" PRId64 " to %" PRId64, flag->min,
                                flag->max);
        }
    } else if (flag->duration_ms) {
        if (!parse_duration(text, flag->duration_ms) || *flag->duration_ms < flag->min ||
            *flag->duration_ms > flag->max) {
            return arena_printf(arena, "a duration from %s to %s, such as 10s",
                                format_duration(arena, flag->min),
                                format_duration(arena, flag->max));
        }
    } else if (flag->choice) {
        *flag->choice = find_choice(flag->choices, text);
        if (*flag->choice < 0) {
            g_autofree char *choices = g_strjoinv(", ", (char **)flag->choices);
            return arena_printf(arena, "one of: %s", choices);
        }
    } else {
        int value = find_choice(switch_values, text);
        *flag->on = value % 2 == 1;
        return value < 0 ? "true or false" : NULL;
    }
    return NULL;
}

/* A flag, and what the command line gave for it. */
struct option {
    const struct flag *flag;
    char *text;
    gboolean on;
};

static const struct error *resolve(struct arena *arena, const struct option *option) {
    const struct flag *flag = option->flag;
    const char *source = arena_printf(arena, "--%s", flag->name);
    const char *text = option->on ? "true" : option->text;
    if (!text) {
        g_autofree char *name = g_ascii_strup(flag->name, -1);
        source = arena_printf(arena, "RANKFEED_%s", g_strdelimit(name, "-", '_'));
        text = g_getenv(source);
        text = text && *text ? text : flag->fallback;
    }
    const char *wanted = text ? assign(arena, flag, text) : NULL;
    if (wanted) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s is \"%s\", but must be %s", source,
                         text, wanted);
    }
    return NULL;
}

static void free_option_text(void *option) {
    g_free(((struct option *)option)->text);
}

static struct option *declare(struct arena *arena, GOptionContext *parser,
                              const struct flag *flag) {
    struct option *option = ARENA_NEW(arena, struct option, 1);
    option->flag = flag;
    arena_defer(arena, free_option_text, option);
    const GOptionEntry entries[2] = {{
        .long_name = flag->name,
        /* A file name is the one kind of value that GLib passes on whatever the locale. */
        .arg = flag->on ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
        .arg_data = flag->on ? (void *)&option->on : (void *)&option->text,
        .description = flag->fallback && *flag->fallback
                           ? arena_printf(arena, "%s (default: %s)", flag->help, flag->fallback)
                           : flag->help,
        .arg_description = flag->placeholder,
    }};
    g_option_context_add_main_entries(parser, entries, NULL);
    return option;
}

static void free_operands(void *operands) {
    g_strfreev(operands);
}

const struct error *flags_parse(struct arena *arena, char **argv, const struct usage *usage,
                                const struct flag *const *tables, char ***operands) {
    g_autoptr(GOptionContext) parser = g_option_context_new(usage->operands);
    g_option_context_set_summary(parser, usage->summary);
    g_option_context_set_description(
        parser, "Each option can also be set by a variable: --some-name is RANKFEED_SOME_NAME.");
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    for (const struct flag *const *table = tables; *table; table++) {
        for (const struct flag *flag = *table; flag->name; flag++) {
            g_ptr_array_add(options, declare(arena, parser, flag));
        }
    }
    char **rest = NULL;
    const GOptionEntry remaining[2] = {
        {.long_name = G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &rest}};
    g_option_context_add_main_entries(parser, remaining, NULL);

    g_auto(GStrv) arguments = g_strdupv(argv);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(parser, &arguments, &failure)) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "%s; see --help. Put -- before an operand that begins with a dash",
                         failure->message);
    }
    arena_defer(arena, free_operands, rest);
    *operands = rest;
    if ((rest ? g_strv_length(rest) : 0) != usage->operand_count) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "expected %s; see --help",
                         usage->operand_count ? usage->operands : "only options");
    }
    const struct error *error = NULL;
    for (unsigned i = 0; !error && i < options->len; i++) {
        error = resolve(arena, options->pdata[i]);
    }
    return error;
}
