"""Metrics, the rules and the dashboard that use them, and traces in the logs."""

import json
import re

from harness import ROOT, Client, Code, eventually, refused
from product import OFTEN, Board, give_fans, post, settle, start_reading

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def test_metrics_count_what_happened_and_hold_no_ones_text(lab, store):
    ranking = lab.server("ranking", store)
    scheduler, feed = lab.scheduler(store, ranking), lab.feed(store)
    board = Board(ranking, scheduler, id='private"\\{')
    board.build({"private": 1})
    board.build({"b": 2})
    for _ in range(3):
        board.around("private")
    with refused(Code.NOT_FOUND):
        board.around("nobody")
    with refused(Code.UNIMPLEMENTED):
        ranking.channel.unary_unary("/private/private")(b"")
    give_fans(feed, "famous")
    start_reading(feed, "private", "a", "famous")
    post(feed, "a", 1, 2)
    post(feed, "famous", 3)
    settle(feed)
    assert feed.GetFeed(user_id="private", board_id=board.id).ranks_unavailable

    expected = {
        ranking: {
            'rankfeed_calls_total{method="GetAround",code="OK"}': 3,
            'rankfeed_calls_total{method="GetAround",code="NOT_FOUND"}': 1,
            'rankfeed_calls_total{method="unknown",code="UNIMPLEMENTED"}': 1,
            'rankfeed_call_seconds_bucket{method="GetAround",le="+Inf"}': 4,
            "rankfeed_redis_up": 1,
            "rankfeed_redis_errors_total": 0,
            "rankfeed_snapshot_cache_limit_bytes": 512 << 20,
            "rankfeed_snapshot_cache_misses_total": 3,
        },
        scheduler: {
            'rankfeed_snapshot_build_seconds_count{kind="full"}': 1,
            'rankfeed_snapshot_build_seconds_count{kind="delta"}': 1,
            "rankfeed_snapshot_failures_total": 0,
        },
        feed: {
            'rankfeed_posts_total{delivery="push"}': 2,
            'rankfeed_posts_total{delivery="pull"}': 1,
            "rankfeed_deliveries_total": 2,
            "rankfeed_inbox_repairs_total": 1,
            "rankfeed_ranks_unavailable_total": 1,
            "rankfeed_post_cache_misses_total": 3,
        },
    }
    names = set()
    for server, values in expected.items():
        metrics = server.metrics()
        assert {name: metrics[name] for name in values} == values
        assert "private" not in str(metrics) and metrics["process_resident_memory_bytes"] > 1e6
        names |= {name.partition("{")[0] for name in metrics}
    assert "rankfeed_pending_posts" not in ranking.metrics()
    for path in ("deploy/prometheus/alerts.yml", "deploy/grafana/dashboard.json"):
        used = set(re.findall(r"\b(?:rankfeed|process)_\w+", (ROOT / path).read_text()))
        assert used and used <= names


def test_snapshot_age_and_lateness_rise_while_refreshes_fail(lab, store):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(store, ranking), refresh_interval=OFTEN)
    board.build({"a": 1})

    def seconds():
        metrics = board.scheduler.metrics()
        return [metrics[f"rankfeed_snapshot_{name}_seconds"] for name in ("age", "overdue")]

    with ranking.frozen():
        eventually(lambda: min(seconds()) > 1.5)
    eventually(lambda: max(seconds()) < 1)


def test_delivery_lag_rises_while_a_delivery_is_held(lab, store, proxy):
    feed = lab.feed(proxy, "--redis-timeout", "1m")
    start_reading(feed, "reader", "a")
    with proxy.holding(b"\r\nRPUSHX\r\n"):
        post(feed, "a", 1)
        eventually(lambda: feed.metrics()["rankfeed_delivery_lag_seconds"] > 0.5)
        assert feed.metrics()["rankfeed_pending_posts"] == 1
    eventually(lambda: feed.metrics()["rankfeed_delivery_lag_seconds"] == 0)


def test_a_traceparent_is_logged_and_passed_on_and_stays_with_its_call(lab, store):
    ranking = lab.server("ranking", store, "--log-level", "debug")
    feed = lab.feed(store, "--log-level", "debug", ranking=ranking)
    board = Board(ranking, None)
    for trace in (TRACE, None, TRACE[:-2] + '"x', TRACE + "0"):
        headers = [("traceparent", trace)] * bool(trace)
        Client(feed.address, headers=headers).GetFollowingRanking(user_id="a", board_id=board.id)
    for server, method in (feed, "GetFollowingRanking"), (ranking, "GetRanks"):
        lines = [json.loads(line) for line in server.log().splitlines()]
        served = [line.get("traceparent") for line in lines if line.get("method") == method]
        assert served == [TRACE, None, None, None] and server.log().count(TRACE) == 1


def test_a_call_that_fails_through_no_fault_of_its_caller_is_logged_unasked(lab, proxy):
    server = lab.server("ranking", proxy)
    board = Board(Client(server.address, headers=[("traceparent", TRACE)]), None)
    board.submit("a", 1)
    assert TRACE not in server.log()
    proxy.lose_reply_to(b"}bans")
    with refused(Code.UNKNOWN):
        board.submit("a", 2)
    [line] = [json.loads(line) for line in server.log().splitlines() if TRACE in line]
    assert (line["level"], line["method"], line["code"]) == ("warning", "SubmitScore", "UNKNOWN")
