"""When snapshots are refreshed, and what boards cost in between."""

import time

import pytest
from harness import Code, concurrently, eventually, refused
from product import OFTEN, Board, at, ms_of


def now_ms():
    return int(time.time() * 1000)


def test_a_changed_board_is_refreshed_on_its_cadence_and_an_idle_one_is_not(new_board):
    board = new_board(refresh_interval={"nanos": 200_000_000})
    for count in (1, 2):
        board.submit(f"m{count}", count)
        eventually(lambda: board.page().view.total == count)
    version = board.page().view.version
    time.sleep(0.7)
    before = now_ms()
    view = board.page().view
    assert view.version == version
    assert before <= ms_of(view.next_refresh_time) <= now_ms() + 200


def test_the_refresh_comes_when_the_view_said(new_board):
    board = new_board(refresh_interval={"seconds": 2})
    time.sleep(2.5)
    promised = ms_of(board.submit("a", 1).view.next_refresh_time)
    view = eventually(lambda: (view := board.page().view).total and view)
    assert promised <= ms_of(view.as_of_time) < promised + 1000
    assert ms_of(view.next_refresh_time) == promised + 2000


def test_the_rush_interval_takes_over_as_the_end_nears(new_board):
    end = now_ms() + 3500
    board = new_board(
        end_time=at(end), rush_window={"seconds": 2}, rush_interval={"nanos": 250_000_000}
    )
    view = board.submit("early", 1).view
    assert (ms_of(view.next_refresh_time), ms_of(view.period_end_time)) == (end - 2000, end)
    seen = {}
    while now_ms() < end - 200:
        view = board.submit("busy", now_ms(), event_time=at(min(now_ms(), end - 1))).view
        seen[view.version] = ms_of(view.as_of_time)
        time.sleep(0.02)
    assert len(seen) > 4 and seen[1] >= end - 2000
    last = board.score("busy")
    eventually(lambda: board.page().entries[0].score == last)
    eventually(lambda: ms_of(board.page().view.next_refresh_time) > end + 3600_000)


def test_writes_outside_the_event_are_refused_but_a_retry_is_not(new_board):
    board = new_board("ADD", start_time=at(1000), end_time=at(2000))
    for time_ms in (1000, 1999):
        board.submit("a", 1, event_time=at(time_ms), request_id=f"r{time_ms}")
    for fields in ({"event_time": at(999)}, {"event_time": at(2000)}, {}, {"request_id": "new"}):
        with refused(Code.OUT_OF_RANGE, "event_time", "OUTSIDE_EVENT"):
            board.submit("a", 1, **fields)
    retry = board.submit("a", 1, request_id="r1999")
    assert (retry.entry.score, retry.changed) == (2, False)


@pytest.mark.parametrize(
    "fields",
    [
        {"rush_interval": {"nanos": 99_000_000}},
        {"rush_window": {"seconds": -1}},
        {"end_time": at(5), "start_time": at(5)},
    ],
)
def test_a_bad_cadence_is_refused(new_board, fields):
    with refused(Code.INVALID_ARGUMENT, f"board.{next(iter(fields))}"):
        new_board(**fields)


def test_boards_that_fell_idle_leave_the_agenda_and_cost_redis_next_to_nothing(lab, store):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking)
    boards = [Board(ranking, scheduler, refresh_interval={"seconds": 2}) for _ in range(300)]
    concurrently(lambda board: board.submit("a", 1), boards)
    eventually(lambda: not store.keys("*}marks"))
    assert {s.view.total for s in scheduler.ListSnapshots(page_size=300).snapshots} == {1}
    scripts = store.calls("evalsha")
    time.sleep(2)
    # Ten polls and ten patrolled boards a second, however many boards there are.
    assert store.calls("evalsha") - scripts < 3 * (10 + 10 * 20)
    boards[0].submit("b", 1)
    eventually(lambda: boards[0].page().view.total == 2, seconds=4)


def test_a_huge_build_does_not_delay_a_small_board(lab, store):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking)
    small = Board(ranking, scheduler, refresh_interval=OFTEN)
    larges = [Board(ranking, scheduler) for _ in range(3)]
    concurrently(lambda board: board.load({f"m{n}": n for n in range(100_000)}), larges)
    builds = [scheduler.start("BuildSnapshot", board_id=large.id) for large in larges * 8]
    small.submit("a", 1)
    eventually(lambda: small.page().view.total == 1)
    assert not all(build.done() for build in builds)
    assert {build.result().view.total for build in builds} == {100_000}


def test_without_a_scheduler_reads_go_on_and_logs_stay_bounded(lab, store, own_board):
    own_board.build({f"m{n}": 0 for n in range(1000)})
    own_board.scheduler.stop()
    for _ in range(150):
        own_board.load({f"m{n}": 1 for n in range(1000)})
    logs = store.keys("*:log")
    assert [store.client.llen(log) for log in logs] in ([2] * 16, [16] * 2)
    assert [(e.rank, e.score) for e in own_board.around("m5", 2).entries] == [(1, 150), (2, 0)]

    own_board.scheduler = lab.scheduler(store, own_board.ranking)
    own_board.build()
    assert {entry.score for entry in own_board.everything()} == {150}
    eventually(lambda: not store.keys("*:log"))


def test_a_write_whose_mark_was_lost_is_found_by_the_patrol(lab, store):
    board = Board(lab.server("ranking", store), None, refresh_interval=OFTEN)
    board.submit("a", 1)
    store.client.delete(*store.keys("*}marks"))
    lab.scheduler(store, board.ranking)
    eventually(lambda: board.page().view.total == 1)
