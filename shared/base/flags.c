#include "base/flags.h"

#include "base/clock.h"

#include <glib.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

static const struct {
    const char *suffix;
    int64_t ms;
} units[] = {{"d", DAY_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};

static const char *const switch_values[] = {"false", "true", "0", "1", nullptr};

const char *flags_format_duration(struct arena *arena, int64_t ms) {
    size_t unit = 0;
    while (ms % units[unit].ms != 0 || (ms == 0 && units[unit].ms > SECOND_MS)) {
        unit++;
    }
    return arena_printf(arena, "%" PRId64 "%s", ms / units[unit].ms, units[unit].suffix);
}

static bool parse_duration(const char *text, int64_t *ms) {
    char *suffix = nullptr;
    int64_t count = g_ascii_strtoll(text, &suffix, 10);
    for (size_t i = 0; suffix != text && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(suffix, units[i].suffix) == 0) {
            return !ckd_mul(ms, count, units[i].ms);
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

/* Returns null, or what `text` should have been. */
static const char *assign(struct arena *arena, const struct flag *flag, const char *text) {
    if (flag->text) {
        *flag->text = arena_printf(arena, "%s", text);
    } else if (flag->texts) {
        *flag->texts = ARENA_NEW(arena, char *, 2);
        **flag->texts = arena_printf(arena, "%s", text);
    } else if (flag->number) {
        if (!g_ascii_string_to_signed(text, 10, flag->min, flag->max, flag->number, nullptr)) {
            return arena_printf(arena, "a whole number from %" PRId64 " to %" PRId64, flag->min,
                                flag->max);
        }
    } else if (flag->duration_ms) {
        if (!parse_duration(text, flag->duration_ms) || *flag->duration_ms < flag->min ||
            *flag->duration_ms > flag->max) {
            return arena_printf(arena, "a duration from %s to %s, such as 10s",
                                flags_format_duration(arena, flag->min),
                                flags_format_duration(arena, flag->max));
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
        return value < 0 ? "true or false" : nullptr;
    }
    return nullptr;
}

static const struct error *assign_from(struct arena *arena, const struct flag *flag,
                                       const char *source, const char *text) {
    const char *wanted = assign(arena, flag, text);
    return wanted ? error_new(arena, REASON_INVALID_ARGUMENT, "%s is \"%s\", but must be %s",
                              source, text, wanted)
                  : nullptr;
}

const struct error *flag_assign(struct arena *arena, const struct flag *flag, const char *text) {
    return assign_from(arena, flag, arena_printf(arena, "--%s", flag->name), text);
}

/* A flag, and what the command line gave for it. */
struct option {
    const struct flag *flag;
    char **texts;
    gboolean on;
};

static const struct error *resolve(struct arena *arena, const struct option *option) {
    const struct flag *flag = option->flag;
    if (option->texts && flag->texts) {
        *flag->texts = option->texts;
        return nullptr;
    }
    if (option->on || option->texts) {
        return flag_assign(arena, flag,
                           option->on ? "true" : option->texts[g_strv_length(option->texts) - 1]);
    }
    g_autofree char *name = g_ascii_strup(flag->name, -1);
    const char *variable = arena_printf(arena, "RANKFEED_%s", g_strdelimit(name, "-", '_'));
    const char *text = g_getenv(variable);
    text = text && *text ? text : flag->fallback;
    return text ? assign_from(arena, flag, variable, text) : nullptr;
}

static void free_option_texts(void *option) {
    g_strfreev(((struct option *)option)->texts);
}

static struct option *declare(struct arena *arena, GOptionContext *parser,
                              const struct flag *flag) {
    struct option *option = ARENA_NEW(arena, struct option, 1);
    option->flag = flag;
    arena_defer(arena, free_option_texts, option);
    const GOptionEntry entries[2] = {{
        .long_name = flag->name,
        .flags = flag->hidden ? G_OPTION_FLAG_HIDDEN : 0,
        /* A file name is the one kind of value that GLib passes on whatever the locale. */
        .arg = flag->on ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = flag->on ? (void *)&option->on : (void *)&option->texts,
        .description = flag->fallback && *flag->fallback
                           ? arena_printf(arena, "%s (default: %s)", flag->help, flag->fallback)
                           : flag->help,
        .arg_description = flag->placeholder,
    }};
    g_option_context_add_main_entries(parser, entries, nullptr);
    return option;
}

/* GLib would take a negative number for an option, so it leaves us all that it does not know. */
static const struct error *take_operands(struct arena *arena, char **rest,
                                         const struct usage *usage, char ***operands) {
    *operands = ARENA_NEW(arena, char *, g_strv_length(rest) + 1);
    size_t count = 0;
    for (bool options_ended = false; *rest; rest++) {
        const char *word = *rest;
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (options_ended || word[0] != '-' || !word[1] || g_ascii_isdigit(word[1])) {
            (*operands)[count++] = arena_printf(arena, "%s", word);
        } else {
            return error_new(arena, REASON_INVALID_ARGUMENT,
                             "%.*s is no option; see --help. Put -- before an operand that begins "
                             "with a dash",
                             (int)strcspn(word, "="), word);
        }
    }
    if (count < usage->operand_count || count - usage->operand_count > usage->optional_operands) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "expected %s; see --help",
                         usage->operands && *usage->operands ? usage->operands : "only options");
    }
    return nullptr;
}

const struct error *flags_parse(struct arena *arena, char **argv, const struct usage *usage,
                                const struct flag *const *tables, char ***operands) {
    g_autoptr(GOptionContext) parser = g_option_context_new(usage->operands);
    g_option_context_set_ignore_unknown_options(parser, TRUE);
    g_option_context_set_summary(parser, usage->summary);
    g_option_context_set_description(
        parser,
        arena_printf(
            arena,
            "%sEach option can also be set by a variable: --some-name is RANKFEED_SOME_NAME.",
            usage->epilogue ? usage->epilogue : ""));
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    for (const struct flag *const *table = tables; *table; table++) {
        for (const struct flag *flag = *table; flag->name; flag++) {
            g_ptr_array_add(options, declare(arena, parser, flag));
        }
    }
    g_auto(GStrv) arguments = g_strdupv(argv);
    g_autoptr(GError) failure = nullptr;
    if (!g_option_context_parse_strv(parser, &arguments, &failure)) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s; see --help", failure->message);
    }
    const struct error *error = take_operands(arena, arguments + 1, usage, operands);
    for (unsigned i = 0; !error && i < options->len; i++) {
        error = resolve(arena, options->pdata[i]);
    }
    return error;
}
