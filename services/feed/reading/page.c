#include "feed/reading/page.h"

enum {
    MOST_FETCHED = 1024,
    MOST_PAST_HORIZON = 4096,
};

/* Adds those that exist until the page is full. Sets how many of them it has dealt with. */
static const struct error *add_posts(const struct viewer *viewer, const struct ref *refs,
                                     size_t count, struct page *page, size_t *passed) {
    struct post *posts = ARENA_NEW(viewer->arena, struct post, count);
    for (size_t i = 0; i < count; i++) {
        posts[i].ref = refs[i];
    }
    const struct error *error = posts_fetch(viewer->feed, viewer->arena, posts, count);
    for (*passed = 0; !error && *passed < count; ++*passed) {
        if (posts[*passed].author_id && page->count == page->size) {
            page->more = true;
            break;
        }
        if (posts[*passed].author_id) {
            page->posts[page->count++] = posts[*passed];
        }
    }
    return error;
}

/* `newest` is the start of the feed. What lies beyond it is left to later pages, and so counts as
 * given, but nothing that has arrived among its own posts does. */
static const struct error *find_progress(const struct viewer *viewer,
                                         const struct selection *newest,
                                         struct progress *progress) {
    struct selection recent = {viewer->horizon, MOST_PAST_HORIZON, .rising = true};
    struct ref last = newest->count > 0 ? newest->refs[newest->count - 1] : REF_AFTER_ALL;
    bool goes_on = newest->count == newest->room && ref_newer(last, viewer->horizon);
    const struct error *error = goes_on ? viewer_select(viewer, &recent) : nullptr;

    struct ref *refs = arena_alloc(viewer->arena, (recent.count + newest->count) * sizeof *refs);
    size_t count = 0;
    for (; count < recent.count && ref_newer(last, recent.refs[count]); count++) {
        refs[count] = recent.refs[count];
    }
    for (size_t i = newest->count; i-- > 0;) {
        refs[count] = newest->refs[i];
        count += ref_newer(refs[count], viewer->horizon) && !ref_is_import(refs[count]);
    }
    bool *given = memset(arena_alloc(viewer->arena, count), true, count);
    *progress =
        progress_after(viewer->horizon, (struct pending){refs, given, count}, viewer->horizon);
    return error;
}

const struct error *page_progress_now(const struct viewer *viewer, struct progress *progress) {
    return find_progress(viewer, &(struct selection){}, progress);
}

/* It looks for one post more than it needs, and goes round again only if some were deleted. */
const struct error *page_read(const struct viewer *viewer, struct ref before, struct page *page,
                              struct progress *progress) {
    page->posts = arena_alloc(viewer->arena, page->size * sizeof *page->posts);
    for (size_t room = page->size + 1;; room = MIN(2 * room, MOST_FETCHED), progress = nullptr) {
        struct selection selection = {before, .room = room};
        const struct error *error = viewer_select(viewer, &selection);
        error = error || !progress ? error : find_progress(viewer, &selection, progress);
        error =
            error ? error : add_posts(viewer, selection.refs, selection.count, page, &(size_t){});
        if (error || page->more || selection.count < room) {
            return error;
        }
        before = selection.refs[room - 1];
    }
}

/* Returns in `exhausted` whether it has listed all that there is. */
static const struct error *poll_once(const struct viewer *viewer, struct progress *progress,
                                     struct page *page, size_t wanted, bool *exhausted) {
    struct arena *arena = viewer->arena;
    struct selection selection = {progress->settled, progress->span + wanted, .rising = true};
    const struct error *error = viewer_select(viewer, &selection);
    struct pending pending = {selection.refs, ARENA_NEW(arena, bool, selection.count),
                              selection.count};
    progress_recognize(progress, pending);

    struct ref *fresh = arena_alloc(arena, pending.count * sizeof *fresh);
    size_t count = 0;
    for (size_t i = 0; i < pending.count; i++) {
        fresh[count] = pending.refs[i];
        count += !pending.given[i];
    }
    size_t passed = 0;
    error = error ? error : add_posts(viewer, fresh, MIN(count, wanted), page, &passed);
    *exhausted = selection.count < selection.room && passed == count;
    for (size_t i = 0; passed > 0; i++) {
        passed -= !pending.given[i];
        pending.given[i] = true;
    }
    bool cut_short = selection.count == selection.room &&
                     ref_newer(viewer->horizon, selection.refs[selection.count - 1]);
    if (!error) {
        *progress =
            progress_after(progress->settled, pending,
                           cut_short ? selection.refs[selection.count - 1] : viewer->horizon);
    }
    return error;
}

/* It goes round again only while it has found nothing but deleted posts. */
const struct error *page_poll(const struct viewer *viewer, struct progress *progress,
                              struct page *page) {
    page->posts = arena_alloc(viewer->arena, page->size * sizeof *page->posts);
    bool exhausted = false;
    const struct error *error = nullptr;
    for (size_t wanted = page->size + 1;
         !error && !exhausted && page->count == 0 && wanted <= MOST_FETCHED; wanted *= 2) {
        error = poll_once(viewer, progress, page, wanted, &exhausted);
    }
    page->more = !exhausted;
    return error;
}
