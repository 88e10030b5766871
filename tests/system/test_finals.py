"""The final rule, and amendments."""

import itertools
import threading
import time
from collections import Counter

import grpc
import pytest
from harness import Code, concurrently, eventually, refused
from product import DAILY, Board, at, ms_of, on, rows

FINAL = 3
DAY = on("2022-08-15T12:00Z")


def test_a_final_has_exactly_the_acknowledged_writes(stack, either_board):
    board, started = either_board("ADD"), threading.Barrier(65)

    def write(writer):
        acknowledged = Counter()
        for n in itertools.count():
            member = f"new{writer}-{n}" if n % 3 == 0 else f"m{n % 10}"
            try:
                stack.rankings[n % 2].SubmitScore(board_id=board.id, member_id=member, score=n + 1)
            except grpc.RpcError as error:
                assert error.code() == Code.FAILED_PRECONDITION
                return acknowledged
            acknowledged[member] += n + 1
            if n == 3:
                started.wait()

    def finalize():
        started.wait()
        return board.finalize(force=True)

    final, *sums = concurrently(lambda n: write(n) if n else finalize(), range(65), threads=65)
    expected = sum(sums, Counter())
    assert {e.member_id: e.score for e in board.exported(require_final=True)} == expected
    assert (final.view.kind, final.view.total) == (FINAL, len(expected))
    assert board.finalize() == final and board.page().view == board.build() == final.view


def test_an_open_period_is_not_finalized_by_mistake(either_board):
    board = either_board(**DAILY)
    with refused(Code.INVALID_ARGUMENT, "at"):
        board.finalize()
    with refused(Code.FAILED_PRECONDITION, "force", "PERIOD_NOT_ENDED"):
        board.finalize(at=at(int(time.time() * 1000) + 5000))
    board.submit("a", 1)
    for read in (board.page, board.exported):
        with refused(Code.FAILED_PRECONDITION, "require_final", "PERIOD_NOT_FINAL"):
            read(require_final=True)
    with refused(Code.FAILED_PRECONDITION, "not final"):
        board.amend("a", at=DAY)


def test_nothing_changes_a_final(either_board):
    board = either_board(end_time=at(5000))
    board.load({"a": 2, "b": 1}, event_time=at(0))
    board.finalize()
    before = board.page()
    for write in (lambda: board.submit("c", 1, event_time=at(0)), lambda: board.remove("a")):
        with refused(Code.FAILED_PRECONDITION, "final", "PERIOD_CLOSED"):
            write()
    board.hide("a")
    board.update(end_time=at(9000), retention={"seconds": 1})
    time.sleep(0.5)
    assert board.page() == before and board.ranks("a").entries[0].rank == 1


def test_periods_that_ended_while_the_scheduler_was_down_are_finalized(lab, store, mode):
    ranking = lab.server("ranking", store)
    board = Board(
        ranking, None, mode=mode, period="PERIOD_HOUR", time_zone="UTC", finalize_after={}
    )
    hour = int(time.time()) // 3600
    for past in (hour - 2, hour - 1):
        board.submit("a", past, event_time=at(past * 3600_000))
    board.scheduler = lab.scheduler(store, ranking)
    eventually(lambda: len(board.finals()) >= 2)
    starts = sorted(ms_of(final.view.period_start_time) // 3600_000 for final in board.finals())
    assert starts[:2] == [hour - 2, hour - 1]
    assert board.page(at=at((hour - 2) * 3600_000), require_final=True).entries[0].score == hour - 2


def test_an_event_is_finalized_on_time_even_if_nobody_came(either_board):
    end = int(time.time() * 1000) + 500
    board = either_board(end_time=at(end), finalize_after={"nanos": 500_000_000})
    (final,) = eventually(board.finals)
    assert final.view.total == 0 and end + 500 <= ms_of(final.create_time) < end + 3000


def test_a_final_that_its_scheduler_left_half_made_is_finished_by_another(lab, store, proxy, mode):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(proxy, ranking), mode=mode)
    board.submit("a", 1)
    with proxy.holding(b"}chunk"):
        call = board.scheduler.start("FinalizePeriod", board_id=board.id, force=True)
        proxy.wait_until_caught()
        board.scheduler.kill()
        proxy.cut()
    assert call.exception() and board.score("a") == 1
    board.scheduler = lab.scheduler(store, ranking)
    assert [final.view.total for final in eventually(board.finals)] == [1]


def test_an_amendment_is_a_new_version_and_is_listed_once(stack, either_board):
    board = either_board(ties="TIES_COMPETITION")
    board.load({"cheater": 99, "a": 5, "b": 5, "c": 1})
    first = board.finalize(force=True)
    token = stack.scheduler.ListFinals(board_id=board.id).resume_token
    amended = concurrently(lambda _: board.amend("cheater", "ghost", reason="aimbot"), range(4))
    assert {(a.view.version, a.view.total) for a in amended} == {(first.view.version + 1, 3)}
    assert (
        amended[0].checksum != first.checksum and board.finalize().checksum == amended[0].checksum
    )
    for ranking in stack.rankings:
        assert rows(ranking.ListEntries(board_id=board.id).entries) == [
            (1, "a", 5),
            (1, "b", 5),
            (3, "c", 1),
        ]
    assert board.ranks("cheater").missing_member_ids == ["cheater"]
    news = stack.scheduler.ListFinals(board_id=board.id, page_token=token)
    assert [(f.view, f.reason, f.disqualified_count) for f in news.finals] == [
        (amended[0].view, "aimbot", 1)
    ]
    assert not stack.scheduler.ListFinals(board_id=board.id, page_token=news.resume_token).finals
    page = stack.scheduler.ListFinals(board_id=board.id, page_size=1)
    assert (page.finals[0].checksum, bool(page.next_page_token)) == (first.checksum, True)


@pytest.mark.parametrize("lost", ["*}chunk", "*}snapshot"])
def test_a_damaged_final_is_rebuilt_the_same(store, own_board, lost):
    own_board.load({"a": 2, "b": 1})
    final = own_board.finalize(force=True)
    store.client.delete(*store.keys(lost))
    with refused(Code.UNAVAILABLE):
        own_board.page()
    eventually(
        lambda: not own_board.ranking.start("ListEntries", board_id=own_board.id).exception()
    )
    assert own_board.page().view == final.view and len(own_board.finals()) == 1


def test_a_damaged_final_is_never_replaced_by_another_result(store, own_board):
    own_board.load({"a": 2, "b": 1})
    own_board.finalize(force=True)
    own_board.amend("a")
    store.client.delete(*store.keys("*}chunk"))
    for _ in range(2):
        with refused(Code.UNAVAILABLE):
            own_board.page()
        eventually(lambda: "backup" in own_board.snapshot().last_error)


def test_many_old_finals_cost_a_replica_nothing_until_they_are_read(lab, store, own_board):
    board = Board(own_board.ranking, own_board.scheduler, **DAILY)
    days = [at(day * 86_400_000) for day in range(200)]

    def close(day):
        board.load({f"m{n}": n + day["seconds"] for n in range(500)}, event_time=day)
        board.finalize(at=day)

    concurrently(close, days)
    reads = store.calls("getrange")
    board.ranking = lab.server("ranking", store, "--snapshot-cache-mb", 1)
    assert store.calls("getrange") == reads
    for day in days:
        assert rows(board.ranks("m0", at=day, require_final=True).entries) == [
            (500, "m0", day["seconds"])
        ]


def test_a_final_that_has_expired_is_not_reopened_by_a_longer_retention(stack, either_board):
    end = int(time.time() * 1000)
    board = either_board(end_time=at(end), retention={"seconds": 2})
    board.submit("a", 1, event_time=at(0))
    board.finalize()
    board.update(retention=None)
    late = {"board_id": board.id, "member_id": "a", "event_time": at(0)}
    eventually(lambda: "deleted" in stack.ranking.start("SubmitScore", **late).details())
    with refused(Code.NOT_FOUND, "deleted"):
        board.finalize()
    with refused(Code.NOT_FOUND, "retention"):
        board.page()
