"""Schedulers that share boards, die and freeze, and snapshots that are damaged."""

import time
from types import SimpleNamespace

import pytest
from harness import Code, eventually, free_port, refused
from product import OFTEN, Board, rows, stored_bases


def roster_size(store):
    return store.client.zcount("rf:{boards}roster", time.time() * 1e6, "+inf")


def bases_built(scheduler):
    return scheduler.log().count("built a base")


def test_schedulers_share_the_boards_and_take_over_from_a_dead_one(lab, store):
    ranking = lab.server("ranking", store)
    schedulers = [lab.scheduler(store, ranking, "--log-level", "debug") for _ in range(2)]
    eventually(lambda: roster_size(store) == 2)
    time.sleep(0.3)
    boards = [Board(ranking, None, refresh_interval=OFTEN) for _ in range(40)]
    for member in ("a", "b"):
        for board in boards:
            board.submit(member, 1)
        eventually(lambda: all(board.page().entries[-1:] for board in boards))
        if member == "a":
            eventually(lambda: sum(map(bases_built, schedulers)) == 40)
            assert min(map(bases_built, schedulers)) >= 5
            schedulers[0].kill()
    eventually(lambda: all(board.page().view.total == 2 for board in boards))


def test_a_scheduler_that_cannot_reach_ranking_leaves_its_boards_to_one_that_can(lab, store):
    ranking = lab.server("ranking", store)
    lab.scheduler(store, SimpleNamespace(address=f"127.0.0.1:{free_port()}"))
    scheduler = lab.scheduler(store, ranking)
    for _ in range(12):
        assert Board(ranking, scheduler).build({"a": 1}).total == 1


@pytest.mark.parametrize("held_at", [b"}chunk", b"}version"], ids=["storing", "publishing"])
@pytest.mark.parametrize("work", ["full", "fold"])
def test_a_builder_that_was_frozen_replaces_nothing_and_leaves_nothing(
    lab, store, proxy, work, held_at
):
    ranking = lab.server("ranking", store)
    board = Board(
        ranking,
        lab.server("scheduler", proxy, "--ranking", ranking.address, "--redis-timeout", "60s"),
    )
    board.build({f"m{n}": n for n in range(20_000)})
    if work == "fold":
        board.load({f"m{n}": n + 1 for n in range(5000)})
    if work == "fold" and held_at == b"}version":
        board.build()
    with proxy.holding(held_at):
        if work == "full" or held_at == b"}chunk":
            board.scheduler.start("BuildSnapshot", board_id=board.id, full=work == "full")
        proxy.wait_until_caught()
        board.scheduler = lab.scheduler(store, ranking)
        newer = board.build({"newcomer": 10**6}, full=True)
        expected = board.everything()
        eventually(lambda: len(stored_bases(store)) == 1)
    time.sleep(0.5)
    eventually(lambda: len(stored_bases(store)) == 1)
    assert (board.page().view.version, board.everything()) == (newer.version, expected)


def test_a_delta_from_a_frozen_scheduler_does_not_replace_a_newer_one(lab, store, proxy):
    ranking = lab.server("ranking", store)
    slow = lab.scheduler(proxy, ranking, "--redis-timeout", "60s")
    board = Board(ranking, slow)
    board.build({"a": 1, "b": 2})
    board.submit("a", 3)
    with proxy.holding(b"}version"):
        building = slow.start("BuildSnapshot", board_id=board.id)
        proxy.wait_until_caught()
        board.scheduler = lab.scheduler(store, ranking)
        newer = board.build({"a": 4})
    assert building.result().view.version == newer.version
    assert rows(board.page().entries) == [(1, "a", 4), (2, "b", 2)]


def test_what_a_killed_builder_stored_is_removed(lab, store, proxy):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(proxy, ranking))
    board.build({"a": 1})
    published = stored_bases(store)
    with proxy.holding(b"}version"):
        building = board.scheduler.start("BuildSnapshot", board_id=board.id, full=True)
        proxy.wait_until_caught()
        board.scheduler.kill()
        proxy.cut()
    (abandoned,) = stored_bases(store) - published
    assert building.exception()
    lab.scheduler(store, ranking)
    eventually(lambda: board.page().view.version == 2)
    eventually(lambda: abandoned not in stored_bases(store))


DAMAGE = {
    "chunk lost": lambda store: store.client.delete(*store.keys("*}chunk")),
    "chunk changed": lambda store: store.client.setrange(*store.keys("*}chunk"), 5, "??"),
    "delta lost": lambda store: store.client.delete(*store.keys("*}*.0")),
    "delta changed": lambda store: store.client.setrange(*store.keys("*}*.0"), 5, "??"),
    "manifest lost": lambda store: store.client.delete(*store.keys("*}snapshot")),
    "manifest changed": lambda store: store.client.hset(*store.keys("*}snapshot"), "manifest", "?"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_never_served_blocks_no_write_and_is_repaired(lab, store, own_board, damage):
    own_board.build({"a": 1})
    version = own_board.build({"b": 2}).version
    with own_board.scheduler.frozen():
        DAMAGE[damage](store)
        with refused(Code.UNAVAILABLE, "snapshot", "SNAPSHOT_UNREADABLE"):
            own_board.page()
        reply = own_board.submit("a", 5)
        assert (reply.entry.score, reply.entry.rank, reply.ranks_unavailable) == (6, 0, True)
    eventually(lambda: not own_board.submit("a", 0).ranks_unavailable)
    page = own_board.page()
    assert rows(page.entries) == [(1, "a", 6), (2, "b", 2)] and page.view.version > version
    assert "damaged" in own_board.snapshot().last_error


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_that_the_scheduler_meets_first_is_repaired(lab, store, own_board, damage):
    own_board.build({"a": 1})
    own_board.build({"b": 2})
    own_board.scheduler.stop()
    DAMAGE[damage](store)
    own_board.scheduler = lab.scheduler(store, own_board.ranking)
    own_board.build({"a": 5})
    assert rows(own_board.page().entries) == [(1, "a", 6), (2, "b", 2)]


def test_a_snapshot_follows_scores_that_went_back_to_an_earlier_state(store, own_board):
    """As when one node of a cluster fails over to a replica that lagged."""
    own_board.build({"a": 1})
    earlier = {key: store.client.dump(key) for key in store.keys("*.*}*") if b"chunk" not in key}
    own_board.build({"a": 4})
    for key, value in earlier.items():
        store.client.restore(key, 0, value, replace=True)
    own_board.build({"a": 2})
    assert rows(own_board.page().entries) == [(1, "a", 3)]


def test_a_failed_refresh_is_reported_and_tried_again(store, own_board):
    own_board.build({"a": 1})
    own_board.submit("b", 2)
    with own_board.scheduler.frozen():
        store.client.hincrby(*store.keys("*}snapshot"), "asked")
        subject = own_board.ranking.FindSource(board_id=own_board.id).source.subject
        store.client.zadd("rf:{boards}marks", {b"u" + subject: time.time() * 1e6})
        store.client.config_set("maxmemory", 1)
    eventually(lambda: "out of memory" in own_board.snapshot().last_error)
    with refused(Code.RESOURCE_EXHAUSTED, "memory", "STORAGE_FULL"):
        own_board.build()
    assert own_board.page().view.total == 1
    store.client.config_set("maxmemory", 0)
    eventually(lambda: own_board.page().view.total == 2)


def test_a_full_build_that_failed_does_not_stop_the_deltas(store, own_board):
    own_board.build({f"{n:0128x}"[::-1]: n for n in range(40_000)})
    nodes = getattr(store, "primaries", [store])
    for client in (node.client for node in nodes):
        client.config_set(
            "maxmemory", client.info("memory")["used_memory"] + 2_500_000 // len(nodes)
        )
    with refused(Code.RESOURCE_EXHAUSTED, "memory"):
        own_board.build(full=True)
    assert own_board.build({"a": 1}).total == 40_001


def test_a_write_that_only_the_scan_saw_is_dropped_if_redis_loses_it(lab, store, proxy):
    writer = Board(lab.server("ranking", store), None)
    writer.scheduler = lab.scheduler(store, lab.server("ranking", proxy))
    writer.submit("a", 1)
    earlier = {key: store.client.dump(key) for key in store.keys("*.*}*")}
    with proxy.holding(b"HGETALL"):
        building = writer.scheduler.start("BuildSnapshot", board_id=writer.id)
        proxy.wait_until_caught()
        writer.submit("a", 100)
    assert building.result() and writer.page().entries[0].score == 100
    for key, value in earlier.items():
        store.client.restore(key, 0, value, replace=True)
    writer.build()
    assert rows(writer.page().entries) == [(1, "a", 1)]
