"""What every server does: flags, health, reflection, Redis trouble, deadlines and shutdown."""

import json
import time

import grpc
import pytest
from google.protobuf import descriptor_database, descriptor_pb2, descriptor_pool
from harness import Code, eventually, failure_of, free_port, message_class, reason_of, refused
from product import Board, post, rows, whole_feed


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--listen", "0.0.0.0:0"], "--allow-anonymous"),
        (["--listen", "127.0.0.1.example.com:0"], "--allow-anonymous"),
        (["--listen", "7410"], "HOST:PORT"),
        (["--snapshot-cache-mb", "lots"], "whole number"),
        (["--key-prefix", "{a}"], "brace"),
        (["--redis", "http://:secret@127.0.0.1"], "--redis must be"),
        (["--nonsense"], "--nonsense"),
    ],
)
def test_bad_settings_are_refused(store, flags, message):
    output = failure_of(*flags, RANKFEED_REDIS=store.url)
    assert message in output and "secret" not in output


def test_a_port_is_not_shared(stack):
    assert "cannot listen" in failure_of("--redis", stack.redis.url, "--listen", stack.feed.address)


def test_a_redis_that_would_lose_data_or_has_another_format_is_refused(lab, store):
    assert "noeviction" in failure_of("--redis", lab.redis("--maxmemory-policy", "allkeys-lru").url)
    evicting = lab.redis("--maxmemory-policy", "volatile-lru", "--maxmemory", "1gb")
    assert "request ids" in failure_of("--redis", evicting.url)
    assert lab.server("ranking", lab.redis("--maxmemory-policy", "volatile-lru")).is_serving()
    store.client.set("rf:{rankfeed}format", "999")
    assert "format" in failure_of("--redis", store.url)


def test_passwords_and_databases_work_and_are_not_logged(lab):
    store = lab.redis("--requirepass", "p@ss word")
    assert "hunter" not in failure_of("--redis", f"redis://:hunter@127.0.0.1:{store.port}")
    ranking = lab.server("ranking", f"redis://:p%40ss%20word@127.0.0.1:{store.port}/3")
    assert Board(ranking, None).submit("a", 1).changed
    ranking.stop()
    entries = [json.loads(line) for line in ranking.log().splitlines()]
    assert [entry["message"] for entry in entries] == ["listening", "stopping"]


def test_key_prefixes_keep_installations_apart(lab, store):
    first = lab.server("ranking", store, RANKFEED_KEY_PREFIX="one:")
    second = lab.server("ranking", store, "--key-prefix", "two:", RANKFEED_KEY_PREFIX="one:")
    Board(first, None).submit("a", 1, request_id="r")
    assert len(first.ListBoards().boards) == 1 and not second.ListBoards().boards
    assert {key[:5] for key in store.keys("*")} == {b"one:{", b"two:{"}


def test_health_follows_redis_and_data_survives_its_restart(lab):
    port, settings = free_port(), ("--appendonly", "yes", "--appendfsync", "always")
    ranking = lab.server("ranking", f"redis://127.0.0.1:{port}")
    statuses = (reply.status for reply in ranking.stub("Watch", "unary_stream")(b"", timeout=60))
    assert next(statuses) == 2
    store = lab.redis(*settings, port=port)
    assert next(statuses) == 1
    board = Board(ranking, None, "ADD")
    board.submit("a", 1)
    store.kill()
    assert next(statuses) == 2
    with refused(Code.UNAVAILABLE, "Redis", "STORAGE_UNAVAILABLE"):
        board.submit("a", 10)
    lab.redis(*settings, port=port)
    assert next(statuses) == 1
    assert board.submit("a", 1).entry.score == 2
    assert ranking.Check(service="rankfeed.v1.RankingService").status == 1
    with refused(Code.NOT_FOUND):
        ranking.Check(service="rankfeed.v1.FeedService")


def test_a_write_whose_reply_is_lost_is_unknown_and_safe_to_retry_with_its_id(lab, proxy):
    board = Board(lab.server("ranking", proxy), None, "ADD")
    board.submit("a", 1)
    proxy.lose_reply_to(b"}bans")
    with refused(Code.UNKNOWN, reason="OUTCOME_UNKNOWN"):
        board.submit("a", 1, request_id="retry me")
    reply = board.submit("a", 1, request_id="retry me")
    assert (reply.entry.score, reply.changed) == (2, False)
    proxy.lose_reply_to(b"HGET")
    with refused(Code.UNAVAILABLE, reason="STORAGE_UNAVAILABLE"):
        board.around("a")


def test_feed_writes_tell_a_lost_reply_from_a_write_that_never_left(lab, store, proxy):
    feed = lab.feed(proxy)
    post(feed, "a", "first")
    feed.Follow(user_id="reader", target_id="b")
    proxy.lose_reply_to(b"retry me")
    with refused(Code.UNKNOWN, reason="OUTCOME_UNKNOWN"):
        feed.Publish(author_id="a", body=b"second", request_id="retry me")
    feed.Publish(author_id="a", body=b"second", request_id="retry me")
    follows = [{"user_id": "reader", "target_id": "a"}]
    for lost, code in ((b"author:", Code.UNAVAILABLE), (b"blocked:reader", Code.UNKNOWN)):
        assert whole_feed(feed, "reader") == []
        proxy.lose_reply_to(lost)
        assert feed.BatchFollow(follows=follows).results[0].code == code.value[0]
    eventually(lambda: whole_feed(feed, "reader") == ["second", "first"])


def test_a_write_cut_off_by_shutdown_is_not_called_unavailable(lab, proxy):
    ranking = lab.server("ranking", proxy, "--shutdown-grace", "200ms")
    board = Board(ranking, None)
    with proxy.holding(b"slow member"):
        call = ranking.start("SubmitScore", board_id=board.id, member_id="slow member", score=1)
        proxy.wait_until_caught()
        ranking.process.terminate()
        with refused(Code.UNKNOWN, reason="OUTCOME_UNKNOWN"):
            call.result()
    assert ranking.process.wait(10) == 0


def test_a_pause_of_the_server_is_not_blamed_on_redis(lab, proxy):
    ranking = lab.server("ranking", proxy, "--redis-timeout", "1s")
    board = Board(ranking, None)
    with proxy.holding(b"slow member"):
        call = ranking.start("SubmitScore", board_id=board.id, member_id="slow member", score=1)
        proxy.wait_until_caught()
        with ranking.frozen():
            time.sleep(1.5)
        time.sleep(0.1)
    assert call.result().changed


def test_large_reads_take_turns_and_let_small_ones_by(lab, store):
    ranking = lab.server("ranking", store)
    board = Board(ranking, None)
    members = [f"m{n}" for n in range(10_000)]
    board.load(dict.fromkeys(members, 1))
    request = ranking.encode("GetRanks", board_id=board.id, member_ids=members)

    def a_small_one_gets_by():
        calls = [ranking.stub("GetRanks").future(request, timeout=120) for _ in range(24)]
        calls[0].result()
        assert board.score("m1") == 1
        finished = sum(call.done() for call in calls)
        assert [len(call.result().entries) for call in calls] == [10_000] * 24
        return finished < 18

    # On a busy machine this test may itself be too slow to see it.
    assert any(a_small_one_gets_by() for _ in range(3))


def test_a_frozen_redis_times_out(lab, store):
    board = Board(lab.server("ranking", store, "--redis-timeout", "300ms"), None)
    board.submit("a", 1)
    with store.frozen(), refused(Code.UNAVAILABLE, "in time"):
        board.around("a")
    eventually(board.ranking.is_serving)
    assert board.score("a") == 1


def test_new_commands_do_not_put_off_the_timeout(lab, store):
    ranking = lab.server("ranking", store, "--redis-timeout", "300ms")
    board = Board(ranking, None)
    board.submit("a", 1)
    calls = []

    def the_first_has_ended():
        calls.append(ranking.start("GetAround", board_id=board.id, member_id=f"m{len(calls)}"))
        return calls[0].done()

    with store.frozen():
        eventually(the_first_has_ended, 10)
    assert calls[0].code() == Code.UNAVAILABLE


def test_calls_that_give_up_leave_the_others_their_own_replies(lab, store):
    ranking = lab.server("ranking", store, "--redis-timeout", "1m")
    board = Board(ranking, lab.scheduler(store, ranking))
    board.build({f"m{n}": n for n in range(2000)})
    with store.frozen():
        calls = [
            ranking.start(
                "GetAround", 60 if n % 2 else 0.2, board_id=board.id, member_id=f"m{n}", size=1
            )
            for n in range(400)
        ]
        assert {call.code() for call in calls[::2]} == {Code.DEADLINE_EXCEEDED}
        time.sleep(0.1)
    for n in range(1, 400, 2):
        assert rows(calls[n].result().entries) == [(2000 - n, f"m{n}", n)]


def test_a_cancelled_call_stops_working(lab, store, proxy):
    feed = lab.feed(proxy, "--redis-timeout", "1m")
    with proxy.holding(b"author:"):
        with refused(Code.DEADLINE_EXCEEDED):
            feed.Publish(author_id="a", body=b"late", timeout=0.2)
        time.sleep(0.3)
    post(feed, "a", "on time")
    assert whole_feed(feed, "a") == ["on time"]


def test_forgotten_scripts_are_sent_again(stack, board):
    board.submit("a", 1)
    stack.redis.client.script_flush()
    assert board.submit("a", 2).entry.score == 2


def test_a_full_redis_refuses_writes_and_still_serves_reads(lab, store):
    board, feed = Board(lab.server("ranking", store), None), lab.feed(store)
    board.submit("a", 1)
    post(feed, "a", "kept")
    store.client.config_set("maxmemory", 1)
    for write in (lambda: board.submit("a", 2), lambda: post(feed, "a", "refused")):
        with refused(Code.RESOURCE_EXHAUSTED, reason="STORAGE_FULL"):
            write()
    assert board.score("a") == 1 and whole_feed(feed, "a") == ["kept"]


def test_a_huge_read_of_a_live_board_on_a_full_redis_is_whole_or_says_why_not(lab, store):
    board, members = Board(lab.server("ranking", store), None, mode=1), list(map(str, range(4000)))
    board.load(dict.fromkeys(members, 1))
    assert len(board.ranks(*members).entries) == 4000
    store.client.config_set("maxmemory", 1)
    assert len(board.ranks(*members[:1400]).entries) == 1400
    try:
        assert len(board.ranks(*members).entries) == 4000
    except grpc.RpcError as error:  # Redis 7.0 refuses even a transaction that only reads.
        assert (error.code(), reason_of(error)) == (Code.RESOURCE_EXHAUSTED, "STORAGE_FULL")


def test_shutdown_finishes_calls_in_flight_and_ends_streams(lab, proxy):
    ranking = lab.server("ranking", proxy)
    board = Board(ranking, None)
    watch = ranking.stub("Watch", "unary_stream")(b"")
    next(watch)
    with proxy.holding(b"slow member"):
        call = ranking.start("SubmitScore", board_id=board.id, member_id="slow member", score=1)
        proxy.wait_until_caught()
        ranking.process.terminate()
        assert watch.code() == Code.UNAVAILABLE
        time.sleep(0.5)
    assert call.result().entry.rank == 1
    assert ranking.process.wait(5) == 0


def test_malformed_and_oversized_requests_are_refused(stack):
    get_ranks = stack.ranking.stub("GetRanks")
    with refused(Code.INVALID_ARGUMENT, "GetRanksRequest"):
        get_ranks(b"\x0a\x7f")
    with refused(Code.INVALID_ARGUMENT, "fields"):
        get_ranks(b"\x12\x00" * 1_000_000)
    with refused(Code.RESOURCE_EXHAUSTED):
        get_ranks(b"\0" * (4 * 2**20 + 1))
    with refused(Code.UNIMPLEMENTED, reason="UNKNOWN_METHOD"):
        stack.ranking.GetFeed(user_id="a")


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_describes_all_that_is_served(stack, version):
    package = f"grpc.reflection.{version}"
    request = message_class(f"{package}.ServerReflectionRequest")
    ask = stack.feed.channel.stream_stream(
        f"/{package}.ServerReflection/ServerReflectionInfo",
        request.SerializeToString,
        message_class(f"{package}.ServerReflectionResponse").FromString,
    )
    listing, unknown = ask(iter([request(list_services=""), request(file_containing_symbol="x.Y")]))
    names = [service.name for service in listing.list_services_response.service]
    assert "rankfeed.v1.FeedService" in names and unknown.error_response.error_code == 5
    for name, reply in zip(
        names, ask(request(file_containing_symbol=n) for n in names), strict=True
    ):
        database = descriptor_database.DescriptorDatabase()
        for file in reply.file_descriptor_response.file_descriptor_proto:
            database.Add(descriptor_pb2.FileDescriptorProto.FromString(file))
        assert descriptor_pool.DescriptorPool(database).FindServiceByName(name).methods
