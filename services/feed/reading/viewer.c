#include "feed/reading/viewer.h"

#include "feed/inbox/inbox_store.h"
#include "feed/news/bulletin.h"
#include "feed/news/horizon.h"
#include "feed/posts/timelines.h"

/* The horizon comes first, so that what it vouches for is in the inbox or the bulletin. */
const struct error *viewer_open(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct viewer *viewer) {
    *viewer = (struct viewer){feed, .arena = arena};
    const struct error *error = horizon_get(feed->horizon, arena, &viewer->horizon);
    if (error) {
        return error;
    }
    struct bulletin_question question = bulletin_ask(feed->bulletin, arena);
    error = inbox_load(feed, arena, user_id, &viewer->inbox);
    error = error ? error : bulletin_learn(feed->bulletin, arena, question);
    if (!error) {
        viewer->pull_authors = bulletin_pull_authors(feed->bulletin, arena, viewer->inbox.authors);
    }
    return error;
}

const struct error *viewer_open_author(struct feed *feed, struct arena *arena, struct bytes user_id,
                                       struct viewer *viewer) {
    struct bulletin_question question = bulletin_ask(feed->bulletin, arena);
    struct author author = {.id = user_id};
    const struct error *error = authors_resolve(feed->redis, arena, &author, 1, false);
    *viewer =
        (struct viewer){feed, arena, .inbox = {.floor = REF_AFTER_ALL, .reader = author.number}};
    return error ? error : bulletin_learn(feed->bulletin, arena, question);
}

/* The inbox has the pushed posts above its floor. Pull authors are always asked, and the others
 * only if the selection reaches below it. Viewers see their own posts even while those are pending.
 */
const struct error *viewer_select(const struct viewer *viewer, struct selection *selection) {
    struct arena *arena = viewer->arena;
    const struct inbox *inbox = &viewer->inbox;
    inbox_select(arena, inbox, selection);
    const struct error *error =
        timelines_pull(viewer->feed, arena, viewer->pull_authors, PULL_ALL_HEARD_OF, selection);
    if (error || !selection_reaches(selection, inbox->floor)) {
        return error;
    }
    struct author_set own = {&(uint64_t){inbox->reader}, inbox->reader != NO_AUTHOR};
    struct author_set others = author_set_without(arena, inbox->authors, viewer->pull_authors);
    error = timelines_pull(viewer->feed, arena, own, PULL_ALL_STORED, selection);
    return error ? error
                 : timelines_pull(viewer->feed, arena, others, PULL_ALL_HEARD_OF, selection);
}
