#include "recipe/feed.h"

#include <glib.h>

static const struct error *start(const struct service *service, void *feed) {
    recipe_add_ranking(service);
    return recipe_add_feed(service, feed);
}

int main(int, char **argv) {
    struct feed feed = {};
    const struct flag flags[] = {
        {"pull-authors", "COUNT", "0", "How many of the first users", .number = &feed.pull_authors,
         .max = INT32_MAX},
        {"lists", nullptr, nullptr, "Deliver to lists", .on = &feed.lists},
        {},
    };
    const struct service_definition definition = {
        .summary = "The benchmark's baseline: leaderboards and feeds on plain sorted sets.",
        .usual_address = "127.0.0.1:0",
        .flags = flags,
        .start = start,
        .context = &feed,
    };
    return service_main(argv, &definition);
}
