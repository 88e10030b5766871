"""EraseMember: nothing of the id is left, and no rank moves."""

import itertools
import random
import time

import pytest
from dump import read_base, traces
from harness import Code, concurrently, eventually, refused
from product import DAILY, OFTEN, WEEKLY, Board, on, rollup_of, rows, stored_bases

DAY = on("2022-08-15T12:00Z")


def test_an_erased_id_leaves_redis(lab, store):
    ranking, who = lab.server("ranking", store), "player:forget-me"
    scheduler = lab.scheduler(store, ranking)
    sources = [Board(ranking, scheduler, "ADD", mode=mode, **DAILY) for mode in (1, 2)]
    week = Board(ranking, scheduler, rollup=rollup_of(*sources), **WEEKLY)
    busy = Board(ranking, scheduler, refresh_interval=OFTEN)
    for board, day in itertools.product(sources, (DAY, on("2022-08-22T00:00Z"), None)):
        board.load(
            {"player:1st": 5, who: 5, "player:last": 5},
            event_time=day,
            metadata=b"data",
            request_id=str(day),
        )
        board.submit(who, 0, event_time=day, metadata=b"forget-me too")
        board.build(at=day)
    final = week.finalize(at=DAY)
    sources[1].finalize(at=on("2022-08-22T00:00Z"))
    for day in (on("2022-08-22T00:00Z"), None):
        week.build(at=day)
    busy.build({"player:a": 1})
    busy.build({who: 1, "player:b": 2})
    busy.remove(who)
    sources[0].hide(who)
    ranking.UpdateGroup(group_id="g", add_member_ids=[who, "player:1st"])
    ranking.AddRecent(user_id=who, item="forget-me")
    assert len(traces(store, "forget-me")) > 20
    assert sum(key.endswith(b"}snapshot") for key in traces(store, who)) == 7

    ranking.EraseMember(member_id=who)
    for board in (*sources, week):
        assert (
            board.ranks(who).missing_member_ids
            == board.ranks(who, at=DAY).missing_member_ids
            == [who]
        )
    assert (
        ranking.GetGroup(group_id="g").member_ids == ["player:1st"]
        and not ranking.ListRecent(user_id=who).items
    )
    for _ in ("at once", "once it is cleared"):
        entries = sources[0].everything(1, at=DAY, with_metadata=True)
        assert [(e.rank, e.member_id, e.metadata) for e in entries] == [
            (1, "player:1st", b"data"),
            (2, "", b""),
            (3, "player:last", b"data"),
        ]
        eventually(lambda: not traces(store, "forget-me"))
    assert week.finalize(at=DAY) == final and week.page().view.total == 2

    ranking.EraseMember(member_id="player:1st")
    eventually(lambda: not traces(store, "1st"))
    assert rows(week.everything(1, at=DAY)) == [(1, "", 10), (2, "", 10), (3, "player:last", 10)]


def test_a_final_that_is_being_made_does_not_bring_an_erased_id_back(lab, store, proxy):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(proxy, ranking))
    board.load({"?forget-me": 2, "b": 1})
    with proxy.holding(b"}chunk"):
        call = board.scheduler.start("FinalizePeriod", board_id=board.id, force=True)
        proxy.wait_until_caught()
        ranking.EraseMember(member_id="?forget-me")
    assert call.result().view.total == 2 and rows(board.page().entries) == [(1, "", 2), (2, "b", 1)]
    eventually(lambda: not traces(store, "forget-me"))


def test_an_erasure_outlives_its_replica(lab, store, proxy, own_board):
    own_board.submit("a", 1)
    doomed = lab.server("ranking", proxy)
    with proxy.holding(b"HSCAN"):
        call = doomed.start("EraseMember", member_id="a")
        proxy.wait_until_caught()
        doomed.kill()
        proxy.cut()
    assert call.exception()
    eventually(lambda: own_board.ranks("a").missing_member_ids)


@pytest.mark.parametrize("pattern", [b"}snapshot", b"}marks"])
def test_a_replica_that_dies_after_deleting_the_row_leaves_no_id(lab, store, proxy, pattern):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(store, ranking))
    board.build({"player:forget-me": 1, "player:b": 2})
    doomed = lab.server("ranking", proxy)
    with proxy.holding(pattern):
        call = doomed.start("EraseMember", member_id="player:forget-me")
        proxy.wait_until_caught()
        doomed.kill()
        proxy.cut()
    assert call.exception()
    eventually(lambda: not traces(store, "forget-me"), seconds=20)


def test_removing_and_hiding_rebuild_nothing_and_a_later_erasure_finds_the_id(lab, store, mode):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking)
    source = Board(ranking, scheduler, mode=mode)
    total = Board(ranking, scheduler, rollup=rollup_of(source))
    source.build({"player:forget-me": 1, "player:b": 2, "player:c": 3})
    total.build()
    bases = stored_bases(store)
    source.remove("player:forget-me")
    total.hide("player:b")
    for _ in range(5):
        assert (source.build().total, total.build().total) == (2, 1)
    assert stored_bases(store) <= bases and traces(store, "forget-me")
    ranking.EraseMember(member_id="player:forget-me")
    eventually(lambda: not traces(store, "forget-me"))


def test_erasing_from_snapshots_rebuilds_nothing_and_keeps_the_order_of_ties(lab, store, mode):
    """Most rows differ in nothing but their ids, and the shared log has many segments."""
    rng, ranking = random.Random(2), lab.server("ranking", store)
    source = Board(ranking, lab.scheduler(store, ranking), mode=mode)
    total = Board(ranking, source.scheduler, rollup=rollup_of(source))
    scores = {f"player:{n:05}:{'x' * 60}": n // 2000 for n in range(0, 12_000, 2)}
    source.load(scores, event_time=DAY)
    source.build(), total.build()
    moved = {id: 9 for id in rng.sample(sorted(scores), 40)}
    scores |= moved
    source.load(moved, event_time=DAY)
    source.build(), total.build()
    bases, order = stored_bases(store), [entry.member_id for entry in total.everything()]
    export = next(total.export()).resume_token

    erased = {
        order[0],
        *list(moved)[:5],
        *order[505:520],
        *order[1995:2003],
        *rng.sample(order, 30),
    }
    returned = {id: scores[id] for id in (order[0], order[510])}
    with source.scheduler.frozen():  # Or a delta for each would soon be worth a fold.
        concurrently(lambda id: ranking.EraseMember(member_id=id), erased)
        source.load(returned, event_time=DAY)
    erased -= set(returned)
    eventually(lambda: not traces(store, *(id[6:13] for id in erased)))
    eventually(lambda: not store.keys("*}scrubs"))
    assert stored_bases(store) == bases

    newcomers = {id[:12] + "+": scores[id] for id in erased}
    scores = {id: score for id, score in scores.items() if id not in erased} | newcomers
    expected = [
        (rank, id, scores[id])
        for rank, id in enumerate(sorted(scores, key=lambda id: (-scores[id], id)), 1)
    ]
    source.load(newcomers, event_time=DAY)
    fresh = lab.server("ranking", store)
    for board, replica in itertools.product((source, total), (ranking, fresh)):
        board.ranking = replica
        assert rows(board.everything(73, live_member_ids=[*newcomers, *returned])) == expected
        board.build()
        assert rows(board.everything(512)) == expected
    total.ranking = ranking
    with refused(Code.ABORTED, reason="VERSION_GONE"):
        total.exported(resume_token=export)
    assert stored_bases(store) == bases


def test_erasing_a_stranger_leaves_a_board_alone(store, own_board):
    own_board.build({f"m{n}": n for n in range(200)})
    concurrently(lambda n: own_board.ranking.EraseMember(member_id=f"m{n}"), range(100))
    eventually(lambda: not store.keys("*}scrubs"))
    version = own_board.build().version
    own_board.ranking.EraseMember(member_id="stranger")
    assert not store.keys("*}scrubs") and own_board.page().view.version == version


def test_a_closed_period_hides_an_erased_id_before_its_final_is_there(lab, store, proxy):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(proxy, ranking))
    board.build({"forget-me": 2, "b": 1})
    with proxy.holding(b"forget-me"):
        call = board.scheduler.start("FinalizePeriod", board_id=board.id, force=True)
        proxy.wait_until_caught()
        ranking.EraseMember(member_id="forget-me")
        assert rows(board.page().entries) == [(1, "", 2), (2, "b", 1)]
    assert call.result()


def test_a_fold_that_began_before_an_erasure_does_not_bring_the_id_back(lab, store, proxy):
    """Only the first scheduler is told that the deltas are crowded, so only it folds."""
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(proxy, ranking, "--redis-timeout", "1m"))
    board.build({"player:forget-me": 1, "player:b": 2})
    board.build({"player:b": 3})
    [key], [base] = store.keys("*}snapshot"), stored_bases(store)
    with proxy.holding(b"forget-me"):
        store.client.hset(key, "crowded", base)
        board.scheduler.start("BuildSnapshot", board_id=board.id)
        proxy.wait_until_caught()
        store.client.hdel(key, "crowded")
        lab.scheduler(store, ranking)
        ranking.EraseMember(member_id="player:forget-me")
        eventually(lambda: not traces(store, "forget-me"))
    eventually(lambda: len(stored_bases(store)) == 1)
    assert not traces(store, "forget-me")


def test_erasing_from_a_final_changes_only_its_blocks_and_keeps_every_page(store, own_board):
    """Most rows differ in nothing but their ids, which are what a page token goes by."""
    rng = random.Random(1)
    ids = [f"player:{n:05}:{'x' * 60}" for n in range(5000)]
    own_board.load({id: n // 2000 for n, id in enumerate(ids)}, event_time=DAY)
    final = own_board.finalize(force=True)
    before = rows(own_board.everything())
    bases = stored_bases(store)
    assert len(store.keys("*}chunk")) > 1
    positions = {0, 1, 510, 511, 512, 513, 999, 1000, 1001, 4999, *rng.sample(range(5000), 30)}
    erased = {before[position][1] for position in positions}
    saved = own_board.page(start_position=512, page_size=1)
    export = next(own_board.export()).resume_token
    concurrently(lambda id: own_board.ranking.EraseMember(member_id=id), erased)
    eventually(lambda: not traces(store, *(id[6:13] for id in erased)))

    expected = [(rank, "" if id in erased else id, score) for rank, id, score in before]
    [key] = store.keys("*}snapshot")
    eventually(lambda: not store.client.hget(key, "erasing"))
    assert read_base(store, store.client.hget(key, "manifest"))[1] == 5000 - len(erased)
    assert stored_bases(store) == bases and own_board.finalize() == final
    for token, first in (saved.next_page_token, 512), (saved.previous_page_token, 502):
        assert (
            rows(own_board.page(page_token=token, page_size=9).entries)
            == expected[first : first + 9]
        )
    assert rows(own_board.exported(resume_token=export)) == expected[1000:]
    for page_size in (1000, 512, 73):
        assert rows(own_board.everything(page_size)) == expected
    for position in positions - {0, 4999}:
        page = own_board.page(start_position=position + 1, page_size=1)
        for token, at in (page.next_page_token, position + 1), (
            page.previous_page_token,
            position - 1,
        ):
            assert rows(own_board.page(page_token=token, page_size=1).entries) == [expected[at]]
    kept = [id for id in ids if id not in erased]
    assert not own_board.ranks(*kept).missing_member_ids
    token = own_board.page(start_position=512, page_size=2).next_page_token
    own_board.amend(expected[2][1])
    assert rows(own_board.page(page_token=token, page_size=1).entries) == [
        (513, *expected[513][1:])
    ]
    del expected[2]
    assert [row[1:] for row in rows(own_board.everything(512))] == [row[1:] for row in expected]


def test_a_replica_fetches_again_only_the_bucket_of_an_erased_id(store, own_board):
    own_board.load({f"m{n}": n for n in range(20_000)})
    own_board.finalize(force=True)
    own_board.everything()
    own_board.ranking.EraseMember(member_id="m19999")
    [key] = store.keys("*}snapshot")
    eventually(lambda: store.client.hget(key, "blanked"))
    fetches = store.calls("getrange")
    time.sleep(0.2)
    assert rows(own_board.everything()[:2]) == [(1, "", 19999), (2, "m19998", 19998)]
    assert store.calls("getrange") - fetches == 1


def test_a_final_that_cannot_be_repaired_is_still_erased_from(store, own_board):
    own_board.load(
        {f"{n}:{'x' * 100}": n for n in range(6000)} | {"forget-me": 9000, "cheat": 9001}
    )
    own_board.finalize(force=True)
    own_board.amend("cheat")
    eventually(lambda: len(stored_bases(store)) == 1)
    store.client.delete(*store.keys("*.1}chunk"))
    with refused(Code.UNAVAILABLE):
        own_board.page(start_position=3500)
    eventually(lambda: "backup" in own_board.snapshot().last_error)
    own_board.ranking.EraseMember(member_id="forget-me")
    eventually(lambda: b"forget-me" not in b"".join(store.client.mget(store.keys("*.0}chunk"))))
    assert rows(own_board.page(page_size=1).entries) == [(1, "", 9000)]
