"""Boards that combine others."""

import random
import time

import pytest
from dump import traces
from harness import Code, eventually, reason_of, refused
from product import DAILY, OFTEN, WEEKLY, Board, at, ms_of, on, rollup_of, rows

DAYS = {day: on(f"2022-08-{day}T12:00Z") for day in range(14, 25)}


@pytest.fixture
def daily(either_board):
    board = either_board("ADD", **DAILY)
    for day, scores in [(15, {"p": 100, "q": 50}), (16, {"q": 40}), (17, {"p": 10, "r": 125})]:
        board.load(scores, event_time=DAYS[day])
    return board


def standings(rollup, day=17):
    return [(e.member_id, e.score) for e in rollup.page(at=DAYS[day]).entries]


def built(rollup, day=17):
    rollup.build(at=DAYS[day])
    return standings(rollup, day)


def test_a_week_a_boosted_day_and_a_rolling_window(new_board, daily):
    week = new_board(rollup=rollup_of(daily), **WEEKLY)
    assert built(week) == [("r", 125), ("p", 110), ("q", 90)]
    boost = {"boosts": [{"at": DAYS[16], "weight": 2}]}
    assert built(new_board(rollup=rollup_of((daily, boost)), **WEEKLY)) == [
        ("q", 130),
        ("r", 125),
        ("p", 110),
    ]
    rolling = new_board(rollup=rollup_of((daily, {"last_periods": 2})), **DAILY)
    assert built(rolling) == [("r", 125), ("q", 40), ("p", 10)]
    daily.submit("q", 100, event_time=DAYS[17])
    assert rows(week.around("q", 1, at=DAYS[17]).entries) == [(1, "q", 190)]


def test_an_event_takes_the_periods_between_its_bounds(new_board, daily):
    event = new_board(
        rollup=rollup_of(daily),
        start_time=on("2022-08-16T00:00Z"),
        end_time=on("2022-08-17T00:00Z"),
    )
    assert built(event) == [("q", 40)]
    event.update(end_time=on("2022-08-18T00:00Z"))
    eventually(lambda: standings(event) == [("r", 125), ("q", 40), ("p", 10)])


def test_past_periods_are_rolled_up_unasked_and_follow_late_writes(new_board, daily):
    rolling = new_board(
        rollup=rollup_of((daily, {"last_periods": 3})), refresh_interval=OFTEN, **DAILY
    )
    eventually(lambda: standings(rolling, 19) == [("r", 125), ("p", 10)])
    daily.submit("s", 7, event_time=DAYS[18])
    eventually(lambda: standings(rolling, 20) == [("s", 7)] and len(standings(rolling, 18)) == 4)
    assert len(rolling.periods()) == 6 + 1, "from the 15th to the 20th, and today"


def test_new_weights_apply_to_every_period_that_is_not_final(new_board, daily):
    days = new_board(rollup=rollup_of(daily), **DAILY)
    built(days, 17)
    days.finalize(at=DAYS[16])
    days.update(rollup=rollup_of((daily, {"weight": 3})))
    assert days.ranks("r", at=DAYS[17]).entries[0].score == 375
    eventually(lambda: standings(days, 17) == [("r", 375), ("p", 30)])
    assert (
        standings(days, 16) == [("q", 40)] and days.ranks("q", at=DAYS[16]).entries[0].score == 40
    )
    with refused(Code.INVALID_ARGUMENT, "only weights"):
        days.update(rollup=rollup_of((daily, {"last_periods": 2})))


def test_a_rollup_is_refreshed_from_changes_and_equals_a_full_build(lab, store, mode):
    ranking, rng = lab.server("ranking", store), random.Random(1)
    scheduler = lab.scheduler(store, ranking, "--log-level", "debug")
    daily = Board(ranking, scheduler, "ADD", mode=mode, **DAILY)
    other = Board(ranking, scheduler, "ADD")
    week = Board(ranking, scheduler, rollup=rollup_of(daily, other), ties="TIES_DENSE", **WEEKLY)
    totals = {}

    def write(board, count, day):
        scores = {f"m{n}": rng.randrange(50) for n in rng.sample(range(30_000), count)}
        board.load(scores, event_time=DAYS[day])
        totals.update({member: totals.get(member, 0) + score for member, score in scores.items()})

    write(daily, 20_000, 15)
    write(other, 3000, 15)
    week.build(at=DAYS[15])
    for board, day in [(daily, 15), (daily, 16), (other, 15), (daily, 21)]:
        write(board, 300, day)
        board.build(at=DAYS[day])
        week.build(at=DAYS[15])
    assert scheduler.log().count(f'"board":"{week.id}"') == 1
    from_changes = week.exported(at=DAYS[15])
    assert {e.member_id: e.score for e in from_changes} == totals
    week.build(at=DAYS[15], full=True)
    assert week.exported(at=DAYS[15]) == from_changes


def test_a_ban_on_a_source_reaches_the_rollup_though_the_day_is_final(new_board, daily):
    week = new_board(rollup=rollup_of(daily), **WEEKLY)
    built(week)
    daily.finalize(at=DAYS[17])
    daily.hide("r")
    assert week.ranks("r", at=DAYS[17]).entries[0].hidden
    eventually(lambda: standings(week) == [("p", 110), ("q", 90)])
    assert standings(daily)[0] == ("r", 125)
    daily.unhide("r")
    eventually(lambda: standings(week)[0] == ("r", 125))


def test_the_best_row_brings_its_metadata(new_board, daily):
    daily.submit("q", 100, event_time=DAYS[16], metadata=b"the best run")
    daily.submit("q", 1, event_time=DAYS[17], metadata=b"a later run")
    week = new_board(rollup=rollup_of(daily, aggregate="BEST"), **WEEKLY)
    assert built(week)[0] == ("q", 140)
    assert week.page(at=DAYS[17], with_metadata=True).entries[0].metadata == b"the best run"


@pytest.mark.parametrize(
    "source, terms, fields, mentions",
    [
        (WEEKLY, {}, {"period": "PERIOD_MONTH", "time_zone": "UTC"}, "nest"),
        (WEEKLY, {}, DAILY, "nest"),
        (WEEKLY, {}, WEEKLY | {"week_start": "WEEKDAY_SUNDAY"}, "nest"),
        (DAILY, {}, WEEKLY | {"time_zone": "Asia/Seoul"}, "time_zone"),
        (DAILY | {"decimals": 1}, {}, WEEKLY, "decimals"),
        (DAILY, {}, {}, "start_time"),
        (DAILY, {}, WEEKLY | {"end_time": DAYS[17]}, "inside"),
        (
            DAILY | {"retention": {"seconds": 86400}},
            {},
            WEEKLY | {"finalize_after": {}},
            "retention",
        ),
        (DAILY | {"retention": {"seconds": 10**9}}, {}, WEEKLY, "retention"),
        (DAILY, {"boosts": [{"at": DAYS[15]}, {"at": DAYS[15]}]}, WEEKLY, "boosts"),
        (DAILY, {"boosts": [{"weight": 2}]}, WEEKLY, "boosts[0].at"),
        (DAILY, {"weight": 10**9 + 1}, WEEKLY, "weight"),
        (DAILY | {"period": "PERIOD_HOUR"}, {}, DAILY | {"period": "PERIOD_YEAR"}, "1000 periods"),
        ({}, {"last_periods": 2}, DAILY, "last_periods"),
        ({}, {}, DAILY | {"finalize_after": {}}, "never ends"),
        ({}, {}, {"mode": "MODE_LIVE"}, "mode"),
    ],
)
def test_what_cannot_be_exact_is_refused(new_board, source, terms, fields, mentions):
    board = new_board(**source)
    with refused(Code.INVALID_ARGUMENT, mentions):
        new_board(rollup=rollup_of((board, terms)), **fields)
    board.delete()


def test_a_rollup_takes_no_writes_and_is_no_source(new_board, board):
    rollup = new_board(rollup=rollup_of(board))
    for write in (lambda: rollup.submit("a", 1), lambda: rollup.remove("a")):
        with refused(Code.FAILED_PRECONDITION, "rollup"):
            write()
    with refused(Code.INVALID_ARGUMENT, "rollup itself"):
        new_board(rollup=rollup_of(rollup))
    with refused(Code.NOT_FOUND, "sources[0].board_id"):
        new_board(rollup={"sources": [{"board_id": "nowhere"}]})


def test_a_source_stays_until_its_rollups_are_final_or_deleted(new_board, daily):
    week = new_board(rollup=rollup_of(daily), **WEEKLY)
    event = new_board(
        rollup=rollup_of(daily),
        start_time=on("2022-08-15T00:00Z"),
        end_time=on("2022-08-17T00:00Z"),
    )
    for release in (week.delete, event.finalize):
        for change in (daily.delete, lambda: daily.update(retention={"seconds": 5})):
            with refused(Code.FAILED_PRECONDITION, "shrink", "ROLLUP_NEEDS_SOURCE"):
                change()
        release()
    daily.delete()
    assert standings(event) == [("p", 100), ("q", 90)] and event.score("q") == 90


def test_finalizing_a_rollup_closes_its_sources_even_the_empty_days(new_board, daily):
    week = new_board(rollup=rollup_of(daily), **WEEKLY)
    with refused(Code.FAILED_PRECONDITION, "draws on", "PERIOD_NOT_ENDED"):
        week.finalize(at=at(int(time.time() * 1000)), force=True)
    daily.submit("today", 1)
    assert week.finalize(at=DAYS[15]).view.total == 3
    starts = sorted(ms_of(final.view.period_start_time) // 1000 + 43200 for final in daily.finals())
    assert starts == [DAYS[day]["seconds"] for day in range(15, 22)]
    with refused(Code.FAILED_PRECONDITION, "final"):
        daily.submit("late", 1, event_time=DAYS[20])
    daily.submit("next week", 1, event_time=DAYS[22])


def test_a_new_rollup_has_no_period_whose_days_have_expired(new_board):
    today = int(time.time()) // 86400

    def day(ago):
        return at((today - ago) * 86_400_000)

    days = new_board("ADD", retention={"seconds": 10 * 86400}, **DAILY)
    for ago in range(9):
        days.submit("a", 1, event_time=day(ago))
    days.update(retention={"seconds": 5 * 86400})
    terms = rollup_of((days, {"last_periods": 3}))
    rolling = new_board(rollup=terms, finalize_after={}, **DAILY)
    eventually(lambda: len(rolling.finals()) >= 3)
    assert [rolling.page(at=day(ago)).entries[0].score for ago in (1, 2, 3)] == [3, 3, 3]
    for read in (rolling.page, rolling.finalize):
        with refused(Code.NOT_FOUND, "retention"):
            read(at=day(4))
    with refused(Code.INVALID_ARGUMENT, "retention"):
        new_board(rollup=rollup_of(days), start_time=day(6), end_time=day(3), finalize_after={})


def test_a_rolling_window_reaches_back_before_the_rollups_start(new_board, daily):
    terms = rollup_of((daily, {"last_periods": 3}))
    rolling = new_board(rollup=terms, start_time=on("2022-08-17T00:00Z"), **DAILY)
    assert built(rolling) == [("r", 125), ("p", 110), ("q", 90)]
    assert built(rolling, 16) == []


def test_a_small_busy_live_source_does_not_force_full_builds(lab, store):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking, "--log-level", "debug")
    source = Board(ranking, scheduler, "ADD", mode="MODE_LIVE")
    rollup = Board(ranking, scheduler, rollup=rollup_of(source))
    rollup.build()
    for _ in range(50):
        source.load({f"m{n}": 1 for n in range(500)})
    rollup.build()
    assert {e.score for e in rollup.everything()} == {50}
    assert scheduler.log().count("built a base") == 1


def test_a_rollup_that_is_extended_while_it_closes_leaves_running_days_open(lab, store, proxy):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(proxy, ranking, "--redis-timeout", "1m")
    today = int(time.time()) // 86400 * 86_400_000
    days = Board(ranking, scheduler, "ADD", **DAILY)
    days.submit("held-here", 1, event_time=at(today - 1))
    days.finalize(at=at(today - 1))
    bounds = {"start_time": at(today - 86_400_000), "end_time": at(today)}
    event = Board(ranking, scheduler, rollup=rollup_of(days), **bounds)
    with proxy.holding(b"held-here"):
        call = scheduler.start("FinalizePeriod", board_id=event.id, timeout=20)
        proxy.wait_until_caught()
        event.update(end_time=at(today + 3 * 86_400_000))
    assert reason_of(call) == "PERIOD_NOT_ENDED"
    assert days.submit("a", 1).changed and len(days.finals()) == 1
    assert event.build().total == 2

    days.submit("leaver", 1)
    assert event.build().total == 3
    ranking.HideMember(board_ids=[event.id], member_id="a")
    ranking.EraseMember(member_id="leaver")
    assert event.build().total == 1
    eventually(lambda: not traces(store, "leaver"))
    event.update(end_time=at(today))
    event.build()
    assert not event.finals()


def test_a_rollup_of_an_empty_past_lets_its_source_go(new_board):
    days = new_board("ADD", **DAILY)
    new_board(rollup=rollup_of(days), **WEEKLY, end_time=on("2022-08-22T00:00Z"))
    eventually(lambda: not days.ranking.start("DeleteBoard", board_id=days.id).exception())


def test_a_new_rollup_leaves_out_a_final_that_went_before_the_retention_grew(new_board):
    end = int(time.time() * 1000)
    source = new_board(end_time=at(end), retention={"seconds": 2})
    source.submit("a", 1, event_time=at(0))
    source.finalize()
    source.update(retention=None)
    late = {"board_id": source.id, "member_id": "a", "event_time": at(0)}
    eventually(lambda: "deleted" in source.ranking.start("SubmitScore", **late).details())
    with refused(Code.INVALID_ARGUMENT, "past its retention"):
        new_board(rollup=rollup_of(source))


def test_a_new_rollup_of_the_past_needs_its_sources_too(lab, store):
    ranking = lab.server("ranking", store)
    past = WEEKLY | {"end_time": on("2022-08-22T00:00Z")}
    days = Board(ranking, None, "ADD", **DAILY)
    days.submit("a", 1, event_time=DAYS[15])
    week = Board(ranking, None, rollup=rollup_of(days), **past)
    with refused(Code.FAILED_PRECONDITION, "shrink"):
        days.delete()
    brief = Board(ranking, None, "ADD", retention={"seconds": 86400 * 3650}, **DAILY)
    with refused(Code.INVALID_ARGUMENT, "shrink"):
        Board(ranking, None, rollup=rollup_of(brief), **past)

    week.scheduler = lab.scheduler(store, ranking)
    week.finalize(at=DAYS[15])
    eventually(lambda: not ranking.start("DeleteBoard", board_id=days.id).exception())
