#include "feed/reading/reader.h"

#include "feed/inbox/inbox_store.h"
#include "feed/news/bulletin.h"
#include "feed/news/horizon.h"
#include "feed/posts/timelines.h"

/* The horizon comes first, so that what it vouches for is in the inbox or the bulletin. */
const struct error *reader_open(struct feed *feed, struct arena *arena, struct bytes user_id,
                                struct reader *reader) {
    *reader = (struct reader){feed, .arena = arena};
    const struct error *error = horizon_get(feed->horizon, arena, &reader->horizon);
    if (error) {
        return error;
    }
    struct bulletin_question question = bulletin_ask(feed->bulletin, arena);
    error = inbox_load(feed, arena, user_id, &reader->inbox);
    error = error ? error : bulletin_learn(feed->bulletin, arena, question);
    if (!error) {
        reader->pull_authors = bulletin_pull_authors(feed->bulletin, arena, reader->inbox.authors);
    }
    return error;
}

const struct error *reader_open_author(struct feed *feed, struct arena *arena, struct bytes user_id,
                                       struct reader *reader) {
    struct bulletin_question question = bulletin_ask(feed->bulletin, arena);
    struct author author = {.id = user_id};
    const struct error *error = authors_resolve(feed->redis, arena, &author, 1, false);
    *reader =
        (struct reader){feed, arena, .inbox = {.floor = REF_AFTER_ALL, .reader = author.number}};
    return error ? error : bulletin_learn(feed->bulletin, arena, question);
}

/* The inbox has the pushed posts above its floor. Pull authors are always asked, and the others
 * only if the selection reaches below it. Readers see their own posts even while those are pending.
 */
const struct error *reader_select(const struct reader *reader, struct selection *selection) {
    struct arena *arena = reader->arena;
    const struct inbox *inbox = &reader->inbox;
    inbox_select(arena, inbox, selection);
    const struct error *error =
        timelines_pull(reader->feed, arena, reader->pull_authors, PULL_ALL_HEARD_OF, selection);
    if (error || !selection_reaches(selection, inbox->floor)) {
        return error;
    }
    struct author_set own = {&(uint64_t){inbox->reader}, inbox->reader != NO_AUTHOR};
    struct author_set others = author_set_without(arena, inbox->authors, reader->pull_authors);
    error = timelines_pull(reader->feed, arena, own, PULL_ALL_STORED, selection);
    return error ? error
                 : timelines_pull(reader->feed, arena, others, PULL_ALL_HEARD_OF, selection);
}
