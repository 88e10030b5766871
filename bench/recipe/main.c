#include "recipe/recipe.h"

#include <glib.h>

static const struct error *start(const struct service *service, void *context G_GNUC_UNUSED) {
    recipe_add_ranking(service);
    return recipe_add_feed(service);
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    const struct service_definition definition = {
        .summary = "The benchmark's baseline: leaderboards and feeds on plain sorted sets.",
        .usual_address = "127.0.0.1:0",
        .flags = (const struct flag[]){{0}},
        .start = start,
    };
    return service_main(argv, &definition);
}
