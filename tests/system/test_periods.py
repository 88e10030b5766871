"""Periods in time zones, updating and deleting boards, and retention."""

import random
import time
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from harness import Code, eventually, refused
from product import DAILY, OFTEN, Board, at, ms_at, ms_of, on, rows


def bounds(board, instant):
    view = board.page(at=at(instant)).view
    return ms_of(view.period_start_time), ms_of(view.period_end_time)


@pytest.mark.parametrize(
    "period, zone, inside, start, end",
    [
        ("MONTH", "Asia/Seoul", "2026-03-10T00:00Z", "2026-02-28T15:00Z", "2026-03-31T15:00Z"),
        ("DAY", "America/New_York", "2022-03-13T12:00Z", "2022-03-13T05:00Z", "2022-03-14T04:00Z"),
        ("WEEK", "America/New_York", "2019-10-30T00:00Z", "2019-10-28T04:00Z", "2019-11-04T05:00Z"),
        ("HOUR", "America/New_York", "2019-11-03T05:30Z", "2019-11-03T05:00Z", "2019-11-03T06:00Z"),
        ("HOUR", "America/New_York", "2019-11-03T06:30Z", "2019-11-03T06:00Z", "2019-11-03T07:00Z"),
        ("DAY", "America/Santiago", "2024-09-08T12:00Z", "2024-09-08T04:00Z", "2024-09-09T03:00Z"),
        ("DAY", "America/Havana", "2024-11-03T05:30Z", "2024-11-03T04:00Z", "2024-11-04T05:00Z"),
        (
            "DAY",
            "Australia/Lord_Howe",
            "2024-04-07T00:00Z",
            "2024-04-06T13:00Z",
            "2024-04-07T13:30Z",
        ),
        (
            "HOUR",
            "Australia/Lord_Howe",
            "2024-04-06T15:10Z",
            "2024-04-06T15:00Z",
            "2024-04-06T15:30Z",
        ),
        ("HOUR", "Asia/Kathmandu", "2024-01-01T00:00Z", "2023-12-31T23:15Z", "2024-01-01T00:15Z"),
        ("DAY", "Pacific/Apia", "2011-12-30T09:00Z", "2011-12-29T10:00Z", "2011-12-30T10:00Z"),
        ("YEAR", "UTC", "1969-06-01T00:00Z", "1969-01-01T00:00Z", "1970-01-01T00:00Z"),
        ("DAY", "Europe/Berlin", "2050-03-27T12:00Z", "2050-03-26T23:00Z", "2050-03-27T22:00Z"),
    ],
)
def test_a_period_follows_the_local_clock(either_board, period, zone, inside, start, end):
    board = either_board(period=f"PERIOD_{period}", time_zone=zone)
    for instant in (ms_at(inside), ms_at(start), ms_at(end) - 1):
        assert bounds(board, instant) == (ms_at(start), ms_at(end))
    assert (bounds(board, ms_at(start) - 1)[1], bounds(board, ms_at(end))[0]) == (
        ms_at(start),
        ms_at(end),
    )


@pytest.mark.parametrize("zone", ["America/St_Johns", "America/Sao_Paulo", "Africa/Casablanca"])
def test_days_and_weeks_agree_with_pythons_zones(new_board, zone):
    days = new_board(period="PERIOD_DAY", time_zone=zone)
    weeks = new_board(period="PERIOD_WEEK", time_zone=zone, week_start="WEEKDAY_SUNDAY")

    def local_date(ms):
        return (
            (datetime.fromtimestamp(0, timezone.utc) + timedelta(milliseconds=ms))
            .astimezone(ZoneInfo(zone))
            .date()
        )

    end = bounds(days, ms_at("2008-01-01T12:00Z"))[1]
    for _ in range(366):
        previous_end, (start, end) = end, bounds(days, end)
        assert start == previous_end and local_date(start - 1) < local_date(start) == local_date(
            end - 1
        )
    for instant in random.Random(1).sample(range(0, 2**41, 1000), 30):
        start, end = bounds(weeks, instant)
        assert (
            start <= instant < end and local_date(start).weekday() == local_date(end).weekday() == 6
        )


@pytest.mark.parametrize(
    "zone", ["", "Mars/Olympus", "+09:00", "/etc/localtime", "localtime", "Asia", "KST-9"]
)
def test_a_time_zone_must_be_an_iana_name(new_board, zone):
    with refused(Code.INVALID_ARGUMENT, "board.time_zone"):
        new_board(period="PERIOD_DAY", time_zone=zone)


def test_each_period_is_its_own_ranking(either_board):
    board = either_board("ADD", **DAILY)
    for day, score in [(15, 1), (16, 2), (16, 3)]:
        board.submit("a", score, event_time=on(f"2022-08-{day}T10:00Z"))
    board.submit("a", 9)
    assert [board.ranks("a", at=on(f"2022-08-{d}T00:00Z")).entries[0].score for d in (15, 16)] == [
        1,
        5,
    ]
    assert (board.score("a"), board.ranks("a", at=on("2022-08-17T00:00Z")).missing_member_ids) == (
        9,
        ["a"],
    )
    first = board.ranking.ListPeriods(board_id=board.id, page_size=2)
    rest = board.ranking.ListPeriods(board_id=board.id, page_token=first.next_page_token)
    assert [p.state for p in [*first.periods, *rest.periods]] == [
        2,
        2,
        1,
    ] and not rest.next_page_token
    assert ms_of(first.periods[0].start_time) == ms_at("2022-08-15T00:00Z")


def test_a_token_stays_in_its_period(either_board):
    board, day = either_board(**DAILY), on("2022-08-15T00:00Z")
    board.load({"a": 2, "b": 1}, event_time=day)
    board.build(at=day)
    token = board.page(at=day, page_size=1).next_page_token
    assert rows(board.page(page_token=token).entries) == [(2, "b", 1)]
    with refused(Code.INVALID_ARGUMENT, "page_token"):
        board.page(page_token=token, at=on("2022-08-16T00:00Z"))


def test_an_events_bounds_cut_its_periods_and_it_is_read_after_its_end(either_board):
    start, end = "2022-08-15T06:00Z", "2022-08-16T18:00Z"
    board = either_board(start_time=on(start), end_time=on(end), **DAILY)
    board.submit("a", 1, event_time=on("2022-08-16T17:00Z"))
    assert bounds(board, ms_at(start)) == (ms_at(start), ms_at("2022-08-16T00:00Z"))
    assert (board.score("a"), ms_of(board.page().view.period_end_time)) == (1, ms_at(end))


def test_a_retry_after_midnight_or_after_the_final_adds_nothing(either_board):
    board, day = either_board("ADD", **DAILY), on("2022-08-15T23:59Z")
    board.submit("a", 5, event_time=day, request_id="r")
    retries = [board.submit("a", 5, request_id="r")]
    board.finalize(at=day)
    retries.append(board.submit("a", 5, request_id="r", event_time=day))
    assert [(r.entry.score, r.entry.rank, r.changed) for r in retries] == [(5, 1, False)] * 2
    assert board.ranks("a").missing_member_ids == ["a"]


def test_an_update_reaches_every_replica_before_it_returns(stack, either_board):
    board = either_board()
    other = Board(
        stack.rankings[1],
        None,
        id=board.id,
        mode=stack.ranking.GetBoard(board_id=board.id).board.mode,
    )
    other.submit("a", 1)
    assert ms_of(board.update(end_time=at(5000)).end_time) == 5000
    with refused(Code.OUT_OF_RANGE, "end_time"):
        other.submit("a", 2)
    board.update(end_time=None, refresh_interval=OFTEN)
    other.submit("a", 3)
    eventually(lambda: rows(board.page().entries) == [(1, "a", 3)])


@pytest.mark.parametrize(
    "fields, mentions",
    [
        ({}, "update_mask"),
        ({"ties": "TIES_DENSE"}, "ties"),
        ({"rush_interval": {}}, "rush_interval"),
        ({"rollup": {"sources": [{"board_id": "x"}]}}, "rollup"),
    ],
)
def test_a_bad_update_is_refused(board, fields, mentions):
    with refused(Code.INVALID_ARGUMENT, mentions):
        board.update(**fields)


def test_a_board_created_again_starts_empty(stack, either_board, mode):
    board = either_board()
    board.build({f"m{n}": n for n in range(100)})
    board.hide("a")
    assert stack.rankings[1].ListEntries(board_id=board.id).view.total == 100
    board.delete()
    with refused(Code.NOT_FOUND, "board_id"):
        stack.rankings[1].SubmitScore(board_id=board.id, member_id="a")
    either_board(id=board.id)
    reply = stack.rankings[1].SubmitScore(board_id=board.id, member_id="a", score=1)
    assert (reply.entry.rank, reply.view.total) == (1, 1)


def test_deleted_boards_leave_nothing_and_go_in_slices(lab, store):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking)
    before = set(store.keys("*")) | {b"rf:{boards}roster", b"rf:{boards}finals"}
    boards = [Board(ranking, scheduler, mode=mode, ties="TIES_DENSE", **DAILY) for mode in (1, 2)]
    for board in boards:
        board.load({"a": 1, "b": 2}, event_time=at(0), metadata=b"m")
        board.finalize(at=at(0))
        board.build({f"m{n}": n for n in range(20_000)})
        board.build({"late": 1})
        board.hide("a")
    with scheduler.frozen():
        for board in boards:
            board.delete()
        assert not ranking.ListBoards().boards
    eventually(lambda: set(store.keys("*")) <= before)
    assert store.calls("unlink") > 40_000 / 32


def test_a_period_past_its_retention_is_gone_for_good(stack, either_board):
    hour = {"seconds": 3600}
    board = either_board(period="PERIOD_HOUR", time_zone="UTC")
    old, recent = at(int(time.time() - 3 * 3600) * 1000), at(int(time.time() - 3600) * 1000)
    for instant in (old, recent):
        board.submit("a", 1, event_time=instant)
    source = stack.ranking.FindSource(board_id=board.id, at=old).source
    incarnation, label = (int.from_bytes(source.subject[i : i + 8], "big") for i in (0, 8))
    board.update(retention={"seconds": hour["seconds"] + 600})
    with refused(Code.NOT_FOUND, "retention", "PERIOD_NOT_KEPT"):
        board.page(at=old)
    assert len(board.periods()) == 1 and board.ranks("a", at=recent).entries
    eventually(lambda: stack.redis.client.zcard(f"rf:{{boards}}periods:{incarnation}") == 1)
    assert not stack.redis.keys(f"*{incarnation}*{label}:?*")
    board.update(retention=None)
    with refused(Code.FAILED_PRECONDITION, "retention"):
        board.submit("a", 1, event_time=old)
    for read in (board.page, board.finalize):
        with refused(Code.NOT_FOUND, "at", "PERIOD_NOT_KEPT"):
            read(at=old)
