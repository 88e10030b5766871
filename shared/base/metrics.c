#include "base/metrics.h"

#include <string.h>

static const int64_t bounds_us[] = {
    100,     250,     500,     1000,      2500,      5000,      10000,      25000,      50000,
    100'000, 250'000, 500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000, 30'000'000, 60'000'000};

static const struct definition {
    const char *type;
    enum metric_scope scope;
    const char *name;
    const char *labels;
    const char *help;
} definitions[] = {
#define X(id, type, ...) {#type, __VA_ARGS__},
    METRICS(X)
#undef X
};

struct series {
    double value; /* A histogram's sum. */
    uint64_t counts[G_N_ELEMENTS(bounds_us) + 1];
    double (*read)(const void *context);
    const void *context;
    const char *labels;
    struct series *next;
};

/* Each one's own series, and after it those that have labels of their own. */
static struct series all[METRIC_COUNT];

void series_add(struct series *series, size_t amount) {
    series->value += (double)amount;
}

void series_observe(struct series *series, int64_t us) {
    size_t bucket = 0;
    while (bucket < G_N_ELEMENTS(bounds_us) && us > bounds_us[bucket]) {
        bucket++;
    }
    series->counts[bucket]++;
    series->value += (double)us / G_USEC_PER_SEC;
}

void metric_add(enum metric metric, size_t amount) {
    series_add(&all[metric], amount);
}

void metric_set(enum metric metric, double value) {
    all[metric].value = value;
}

void metric_observe(enum metric metric, int64_t us) {
    series_observe(&all[metric], us);
}

static void unbind(void *series) {
    ((struct series *)series)->read = nullptr;
}

void metric_bind(struct arena *arena, enum metric metric, double (*read)(const void *context),
                 const void *context) {
    all[metric].read = read;
    all[metric].context = context;
    arena_defer(arena, unbind, &all[metric]);
}

struct series *metric_series(enum metric metric, const char *labels) {
    struct series **link = &all[metric].next;
    while (*link && strcmp((*link)->labels, labels) != 0) {
        link = &(*link)->next;
    }
    if (!*link) {
        *link = g_new0(struct series, 1);
        (*link)->labels = g_strdup(labels);
    }
    return *link;
}

static void write_sample(GString *out, const char *name, const char *suffix, const char *labels,
                         double value) {
    g_string_append_printf(out, "%s%s%s%s%s %.15g\n", name, suffix, *labels ? "{" : "", labels,
                           *labels ? "}" : "", value);
}

static void write_series(GString *out, const struct definition *definition, const char *labels,
                         const struct series *series) {
    if (strcmp(definition->type, "histogram") != 0) {
        write_sample(out, definition->name, "", labels,
                     series->read ? series->read(series->context) : series->value);
        return;
    }
    uint64_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(series->counts); i++) {
        g_autofree char *bound = i < G_N_ELEMENTS(bounds_us)
                                     ? g_strdup_printf("%g", (double)bounds_us[i] / G_USEC_PER_SEC)
                                     : g_strdup("+Inf");
        g_autofree char *bucket =
            g_strconcat(labels, *labels ? "," : "", "le=\"", bound, "\"", nullptr);
        count += series->counts[i];
        write_sample(out, definition->name, "_bucket", bucket, (double)count);
    }
    write_sample(out, definition->name, "_sum", labels, series->value);
    write_sample(out, definition->name, "_count", labels, (double)count);
}

void metrics_write(GString *out, enum metric_scope scope) {
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const struct definition *definition = &definitions[i];
        if (!(definition->scope & scope)) {
            continue;
        }
        if (*definition->help) {
            g_string_append_printf(out, "# HELP %s %s.\n# TYPE %s %s\n", definition->name,
                                   definition->help, definition->name, definition->type);
        }
        if (definition->labels) {
            write_series(out, definition, definition->labels, &all[i]);
        }
        for (const struct series *series = all[i].next; series; series = series->next) {
            write_series(out, definition, series->labels, series);
        }
    }
}
