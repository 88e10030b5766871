#include "scheduler/methods.h"

#include "base/check.h"
#include "base/clock.h"
#include "base/limits.h"
#include "rpc/page_token.h"
#include "scheduler/finals.h"
#include "scheduler/register.h"
#include "snapshot/view.h"

enum { USUAL_PAGE_SIZE = 100 };

/* So that a job which runs just after midnight does not close the new day. */
static const struct error *find_period(struct rpc_call *call, const char *board_id,
                                       Google__Protobuf__Timestamp *at, struct source *source,
                                       struct situation *situation) {
    const struct workshop *workshop = call->context;
    const struct error *error =
        source_find(workshop->ranking, call->arena, board_id, at, false, source);
    if (!error && source->periodic && !at) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT,
                         "at is required on a periodic board");
    }
    error = error ? error
                  : situation_read((struct shelf){workshop->redis, source->subject}, call->arena,
                                   situation);
    const Manifest *manifest = &situation->published.manifest;
    if (!error && clock_wall_ms() >= (manifest_is_final(manifest) ? manifest->seal.expire_ms
                                                                  : source->expire_ms)) {
        return view_not_kept(call->arena);
    }
    return error;
}

static const struct error *check_ended(struct arena *arena, const struct source *source,
                                       bool force) {
    int64_t now_ms = clock_wall_ms();
    if (!force && now_ms < source->cadence.end_time_ms) {
        return error_new(arena, REASON_PERIOD_NOT_ENDED,
                         "the period has not ended, so force is required");
    }
    if (now_ms < source->sources_end_ms) {
        return error_new(arena, REASON_PERIOD_NOT_ENDED,
                         "the rollup draws on a period that has neither ended nor been finalized");
    }
    return nullptr;
}

static const struct error *announce(struct rpc_call *call, const struct source *source,
                                    const Manifest *manifest) {
    const struct workshop *workshop = call->context;
    const struct error *error = register_add(workshop->redis, call->arena, source, manifest);
    return error_after_writing(call->arena, error ? error : fiber_sleep(LEASE_WAIT_MS));
}

const struct error *finalize_period(struct rpc_call *call) {
    const Rankfeed__V1__FinalizePeriodRequest *request = call->request;
    Rankfeed__V1__FinalizePeriodResponse *response = call->response;
    const struct workshop *workshop = call->context;

    struct source source;
    struct situation situation = {};
    Manifest *manifest = &situation.published.manifest;
    const struct error *error = nullptr;
    do {
        error = find_period(call, request->board_id, request->at, &source, &situation);
        if (!error && !manifest_is_final(manifest)) {
            struct shelf shelf = {workshop->redis, source.subject};
            error = check_ended(call->arena, &source, request->force || situation.orders.closing);
            error = error ? error
                          : error_after_writing(call->arena,
                                                orders_await(shelf, call->arena, workshop->roster,
                                                             REQUEST_FINAL, manifest));
        }
    } while (error && error->reason == REASON_BUILD_SUPERSEDED);
    if (error) {
        return error;
    }
    response->view = view_of_manifest(call->arena, manifest, &source.cadence, manifest->rows);
    response->checksum = register_checksum(call->arena, &manifest->seal);
    return announce(call, &source, manifest);
}

/* It is done here rather than by the edition's own scheduler: the ledger keeps the two apart. */
static const struct error *try_amend(struct rpc_call *call, struct arena *arena,
                                     const struct source *source, struct situation *situation) {
    const Rankfeed__V1__AmendFinalRequest *request = call->request;
    struct workshop *workshop = call->context;
    const Manifest *manifest = &situation->published.manifest;
    if (!manifest_is_final(manifest)) {
        return situation->published.damaged ? snapshot_unreadable(arena)
                                            : error_new(arena, REASON_PERIOD_NOT_FINAL,
                                                        "at is in a period that is not final");
    }
    struct bytes *members = ARENA_NEW(arena, struct bytes, request->n_disqualify_member_ids);
    for (size_t i = 0; i < request->n_disqualify_member_ids; i++) {
        members[i] = bytes_of(request->disqualify_member_ids[i]);
    }
    struct edition *edition = edition_new(workshop, source->subject);
    arena_defer(arena, edition_free, edition);
    edition->source = *source;
    /* The version before must be on the list first. */
    const struct error *error = register_add(workshop->redis, arena, source, manifest);
    error = error ? error
                  : final_amend(edition, arena, situation,
                                (struct bytes_list){members, request->n_disqualify_member_ids},
                                request->reason);
    if (error && error->reason == REASON_SNAPSHOT_UNREADABLE) {
        request_new_base(edition->mirror.shelf, arena, COMPLAINT_DAMAGED, manifest->base.id);
    }
    return error ? error : error_after_writing(arena, edition_mark(edition, arena, MARK_URGENT));
}

const struct error *amend_final(struct rpc_call *call) {
    const Rankfeed__V1__AmendFinalRequest *request = call->request;
    Rankfeed__V1__AmendFinalResponse *response = call->response;
    if (request->n_disqualify_member_ids == 0) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "disqualify_member_ids is empty");
    }
    if (strlen(request->reason) > LIMIT_REASON_BYTES) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "reason is over %d bytes",
                         LIMIT_REASON_BYTES);
    }
    struct source source;
    struct situation situation = {};
    const struct error *error =
        check_ids(call->arena, "disqualify_member_ids", request->disqualify_member_ids,
                  request->n_disqualify_member_ids, LIMIT_NAMED_MEMBERS);
    for (bool again = !error; again; again = error && error->reason == REASON_BUILD_SUPERSEDED) {
        struct arena *attempt = arena_new();
        error = find_period(call, request->board_id, request->at, &source, &situation);
        error =
            error ? error : error_copy(call->arena, try_amend(call, attempt, &source, &situation));
        arena_free(attempt);
    }
    if (error) {
        return error;
    }
    const Manifest *manifest = &situation.published.manifest;
    response->view = view_of_manifest(call->arena, manifest, &source.cadence, manifest->rows);
    response->checksum = register_checksum(call->arena, &manifest->seal);
    return announce(call, &source, manifest);
}

const struct error *list_finals(struct rpc_call *call) {
    const Rankfeed__V1__ListFinalsRequest *request = call->request;
    Rankfeed__V1__ListFinalsResponse *response = call->response;
    const struct workshop *workshop = call->context;
    struct arena *arena = call->arena;
    const struct bytes_list scope = BYTES_LIST(BYTES("finals"), bytes_of(request->board_id));

    size_t size = 0;
    PageToken token = {};
    const struct error *error =
        check_page_size(arena, request->page_size, USUAL_PAGE_SIZE, LIMIT_BOARDS_PAGE, &size);
    error = error ? error : check_optional_id(arena, "board_id", request->board_id);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    struct register_page page = {.after = page_token_key(&token)};
    error = error ? error : register_read(workshop->redis, arena, request->board_id, size, &page);
    if (error) {
        return error;
    }
    PageToken next = page_token_at(page.after);
    response->finals = page.finals;
    response->n_finals = page.count;
    response->resume_token = page_token_write(arena, scope, &next);
    response->next_page_token = page.more ? response->resume_token : response->next_page_token;
    return nullptr;
}
