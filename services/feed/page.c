#include "feed/page.h"

#include "feed/inbox_store.h"
#include "feed/registry.h"
#include "feed/timelines.h"

#include <glib.h>

/* The inbox has the pushed posts above its floor. Pull authors are always asked, and the others
 * only if the page reaches below the floor. */
static const struct error *select_refs(struct feed *feed, struct arena *arena,
                                       const struct inbox *inbox, struct author_set pull_authors,
                                       struct ref before, size_t room,
                                       struct selection *selection) {
    *selection = inbox_select(arena, inbox, before, room);
    const struct error *error = timelines_pull(feed->redis, arena, pull_authors, true, selection);
    if (error || inbox->floor.stamp == 0 || !selection_wants_older(selection, inbox->floor)) {
        return error;
    }
    return timelines_pull(feed->redis, arena,
                          author_set_without(arena, inbox->authors, pull_authors), false,
                          selection);
}

const struct error *page_read(struct feed *feed, struct arena *arena, struct bytes user_id,
                              struct ref before, size_t size, struct page *page) {
    struct registry_question question = registry_ask(feed->registry, arena);
    struct inbox inbox;
    const struct error *error = inbox_load(feed, arena, user_id, &inbox);
    error = error ? error : registry_learn(feed->registry, arena, question);
    if (error) {
        return error;
    }
    struct author_set pull_authors = registry_among(feed->registry, arena, inbox.authors);

    /* It goes round again only if a reference led to no post. */
    *page = (struct page){.posts = arena_alloc(arena, size * sizeof *page->posts), .more = true};
    while (!error && page->more && page->count < size) {
        size_t wanted = size - page->count;
        struct selection selection;
        error = select_refs(feed, arena, &inbox, pull_authors, before, wanted + 1, &selection);
        page->more = selection.count > wanted;
        before = page->more ? selection.refs[wanted - 1] : before;
        error = error ? error
                      : posts_fetch(feed, arena, selection.refs, MIN(selection.count, wanted),
                                    page->posts, &page->count);
    }
    return error;
}
