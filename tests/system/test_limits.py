"""The limits of docs/api.md are taken at their edge, and refused past it."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import METHODS, Client, Code, concurrently, eventually, failure_of, refused, timed
from product import DAILY, Board, at, follow_all, rollup_of


def ids(count):
    return [f"m{n}" for n in range(count)]


def new(**fields):
    return {"board": {"id": repr(fields)[-100:], "operation": 1} | fields}


def rolled(n, **terms):
    sources = [{"board_id": "days"} | terms]
    return {"board": {"id": f"rollup {n} {list(terms)}", "rollup": {"sources": sources}} | DAILY}


ON_BOARD = {"board_id": "board", "member_id": "m0"}
EDGES = [
    ("SubmitScore", 128, lambda n: ON_BOARD | {"member_id": "x" * n}),
    ("SubmitScore", 128, lambda n: ON_BOARD | {"request_id": "x" * n}),
    ("SubmitScore", 1024, lambda n: ON_BOARD | {"metadata": bytes(n)}),
    ("BatchSubmitScores", 1000, lambda n: {"submissions": [ON_BOARD] * n}),
    (
        "BatchSubmitScores",
        10**12,
        lambda n: {"submissions": [ON_BOARD], "sequence_id": "s", "sequence_offset": n},
    ),
    ("GetAround", 1000, lambda n: ON_BOARD | {"size": n}),
    ("GetAround", 10_000, lambda n: ON_BOARD | {"live_member_ids": ids(n)}),
    ("GetRanks", 10_000, lambda n: {"board_id": "board", "member_ids": ids(n)}),
    ("ListEntries", 10_000, lambda n: {"board_id": "board", "live_member_ids": ids(n)}),
    ("CountEntries", 1000, lambda n: {"board_id": "board", "scores": range(n)}),
    ("UnhideMember", 1000, lambda n: {"member_id": "m0", "board_ids": ["board"] * n}),
    ("UpdateGroup", 5000, lambda n: {"group_id": "g", "add_member_ids": ids(n)}),
    ("AddRecent", 1024, lambda n: {"user_id": "u", "item": "x" * n}),
    ("AddRecent", 1000, lambda n: {"user_id": "u", "item": "x", "keep": n}),
    ("CreateBoard", 9, lambda n: new(decimals=n)),
    ("CreateBoard", -100, lambda n: new(refresh_interval=at(-n))),
    ("CreateBoard", 366 * 86400_000, lambda n: new(rush_interval=at(n))),
    ("CreateBoard", 366 * 86400_000, lambda n: new(rush_window=at(n))),
    ("CreateBoard", 10**9, lambda n: rolled(n, weight=n)),
    ("CreateBoard", 1000, lambda n: rolled(n, last_periods=n)),
    (
        "CreateBoard",
        400,
        lambda n: rolled(n, boosts=[{"at": at(day * 86400_000), "weight": 2} for day in range(n)]),
    ),
    ("AmendFinal", 10_000, lambda n: {"board_id": "final", "disqualify_member_ids": ids(n)}),
    (
        "AmendFinal",
        256,
        lambda n: {"board_id": "final", "disqualify_member_ids": ["a"], "reason": "x" * n},
    ),
    ("Publish", 16384, lambda n: {"author_id": "a", "body": bytes(n)}),
    ("BatchPublish", 1000, lambda n: {"posts": [{"author_id": "a"}] * n}),
    (
        "BatchFollow",
        1000,
        lambda n: {"follows": [{"user_id": id, "target_id": "a"} for id in ids(n)]},
    ),
    ("GetPosts", 200, lambda n: {"post_ids": ids(n)}),
]


@pytest.fixture
def server_of(lab, store):
    ranking = lab.server("ranking", store)
    scheduler, feed = lab.scheduler(store, ranking), lab.feed(
        store, threshold=100, inbox=200, ranking=ranking
    )
    ranking.capped(), scheduler.capped(), feed.capped()
    Board(ranking, scheduler, id="board").build(dict.fromkeys(ids(10_000), 1))
    Board(ranking, scheduler, id="days", **DAILY)
    final = Board(ranking, scheduler, id="final")
    final.load(dict.fromkeys(ids(10_001), 1)), final.finalize(force=True)
    others = {"SnapshotService": scheduler, "FeedService": feed}
    return lambda method: others.get(METHODS[method].containing_service.name, ranking)


def test_each_limit_is_exact(server_of):
    for method, limit, fields in EDGES:
        call = getattr(server_of(method), method)
        call(**fields(limit))
        with pytest.raises(Exception, match="INVALID_ARGUMENT|RESOURCE_EXHAUSTED"):
            call(**fields(limit + 1))


def test_a_request_may_have_so_many_bytes_and_fields(lab, store):
    def unknown_field(size):
        length = size - 6
        varint = [length >> 7 * n & 127 | 128 * (n < 3) for n in range(4)]
        return b"\xfa\x7f" + bytes(varint) + bytes(length)

    ranking = lab.server("ranking", store).capped()
    watch = ranking.stub("Watch", "unary_stream")
    assert next(watch(unknown_field(16 << 10))).status == 1
    with refused(Code.RESOURCE_EXHAUSTED, "16 KiB"):
        next(watch(unknown_field((16 << 10) + 1)))

    call = ranking.stub("ListBoards")
    call(unknown_field(4 << 20)), call(b"\x78\0" * 50_000)
    with refused(Code.RESOURCE_EXHAUSTED):
        call(unknown_field((4 << 20) + 1))
    with refused(Code.INVALID_ARGUMENT):
        call(b"\x78\0" * 50_001)


def test_rollups_have_so_many_sources_and_a_source_so_many_rollups(lab, store):
    ranking = lab.server("ranking", store).capped()
    sources = [Board(ranking, None) for _ in range(101)]
    with refused(Code.INVALID_ARGUMENT, "100"):
        Board(ranking, None, rollup=rollup_of(*sources))
    Board(ranking, None, rollup=rollup_of(*sources[:100]))
    for _ in range(99):
        Board(ranking, None, rollup=rollup_of(sources[0]))
    with refused(Code.RESOURCE_EXHAUSTED, "100"):
        Board(ranking, None, rollup=rollup_of(sources[0]))


def test_a_reply_has_so_much_metadata(either_board):
    board = either_board()
    board.load(dict.fromkeys(ids(2048), 1), metadata=bytes(1024))
    board.submit("one more", 1, metadata=b"x")
    assert len(board.ranks(*ids(2048), with_metadata=True).entries) == 2048
    with refused(Code.RESOURCE_EXHAUSTED, "2 MiB"):
        board.ranks(*ids(2048), "one more", with_metadata=True)


def test_an_event_may_be_a_minute_ahead(board):
    def ahead(seconds):
        return at(int(1000 * (time.time() + seconds)))

    assert board.submit("a", 1, event_time=ahead(60)).changed
    with refused(Code.INVALID_ARGUMENT, "event_time"):
        board.submit("a", 2, event_time=ahead(63))


def test_a_sequence_is_remembered_for_thirty_days(store, own_board):
    submissions = [{"board_id": own_board.id, "member_id": "a", "score": 1}]
    own_board.ranking.BatchSubmitScores(submissions=submissions, sequence_id="s")
    (key,) = store.keys("*}s" + "?" * 8)
    assert 30 * 86400 - 60 < store.client.ttl(key) <= 30 * 86400


def test_a_file_has_so_many_tokens(lab, store, tmp_path):
    path = tmp_path / "tokens"
    path.write_text("".join(f"read {n:020}\n" for n in range(101)))
    assert "100" in failure_of("--tokens-file", path).replace(str(path), "")
    path.write_text("".join(f"read {n:020}\n" for n in range(100)))
    ranking = lab.server("ranking", store, "--tokens-file", path)
    assert not Client(ranking.address, token=f"{99:020}").ListBoards().boards


@timed
@pytest.mark.parametrize(
    "method, limit", [("Mute", 10_000), ("Block", 10_000), ("CreateBoard", 100_000)]
)
def test_so_many_may_be_stored(lab, store, method, limit):
    is_board = method == "CreateBoard"
    call = getattr((lab.server("ranking", store) if is_board else lab.feed(store)).capped(), method)

    def add(id):
        call(
            **{"board": {"id": id, "operation": 1}}
            if is_board
            else {"user_id": "u", "target_id": id}
        )

    concurrently(add, ids(limit), threads=4)
    with refused(Code.RESOURCE_EXHAUSTED, reason="LIMIT_REACHED"):
        add("one more")


@timed
@pytest.mark.parametrize("method, limit", [("Watch", 4096), ("WatchFeed", 20_000)])
def test_so_many_streams_may_be_open(lab, store, method, limit):
    """Not capped, since that would count all of each stack, and not the little that is used."""
    feed = lab.feed(store)
    fields = {"user_id": "u"} if method == "WatchFeed" else {}
    streams = []
    for _ in range(limit):
        streams.append(feed.stream(method, timeout=600, **fields))
        next(streams[-1])
    with refused(Code.RESOURCE_EXHAUSTED, reason="OVERLOADED"):
        next(feed.stream(method, **fields))
    assert feed.is_serving() and all(stream.cancel() for stream in streams)
    eventually(lambda: feed.metrics()["rankfeed_streams"] == 0)


@timed
def test_the_last_million_finals_are_listed(lab, store):
    """All but two are copies of the first, and Redis drops them a hundred at a time."""
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking).capped()
    Board(ranking, scheduler, id="first").finalize(force=True)
    key = "rf:{boards}finals"
    ((_, entry),) = store.client.xrange(key)
    copy = "for _ = 1, ARGV[2] do redis.call('XADD', KEYS[1], '*', 'final', ARGV[1]) end"
    token = scheduler.ListFinals().resume_token

    def add(copies, board_id):
        for done in range(0, copies, 10_000):
            store.client.eval(copy, 1, key, entry[b"final"], min(copies - done, 10_000))
        Board(ranking, scheduler, id=board_id).finalize(force=True)

    def listed(token=""):
        while True:
            page = scheduler.ListFinals(page_size=1000, page_token=token)
            yield from (final.board_id for final in page.finals)
            if not (token := page.next_page_token):
                return

    add(1_000_000 - 2, "edge")
    assert Counter(listed()) == {"first": 1_000_000 - 1, "edge": 1}
    add(5000, "past")
    *_, last = kept = list(listed(token))
    assert 1_000_000 <= len(kept) <= 1_000_100 and last == "past"


def largest_requests(ranking, feed):
    """The edges, and what costs most to answer."""
    everyone = [f"{n:0128}" for n in range(10_000)]
    Board(ranking, None, id="live", mode="MODE_LIVE").load({m: int(m) for m in everyone})
    ranking.UpdateGroup(group_id="big", add_member_ids=everyone[:5000])
    follow_all(feed, [("reader", member) for member in everyone[:5000]])
    token = feed.GetFeed(user_id="reader").newer_token
    posts = [feed.Publish(author_id=everyone[0], body=bytes(16384)).post.id for _ in range(200)]
    for n in range(1000):
        ranking.AddRecent(user_id="searcher", item=f"{n:01024}", keep=1000)
    boards = [Board(ranking, None).id for _ in range(1000)]
    rows = [{"board_id": "live", "member_id": m, "metadata": bytes(1024)} for m in everyone[:1000]]
    return [(method, fields(limit)) for method, limit, fields in EDGES] + [
        ("BatchSubmitScores", {"submissions": rows}),
        ("GetRanks", {"board_id": "live", "member_ids": everyone}),
        ("ListEntries", {"board_id": "live", "group_id": "big", "page_size": 1000}),
        ("ListEntries", {"board_id": "live", "page_size": 1000, "with_metadata": True}),
        ("CountEntries", {"board_id": "live", "scores": range(1000)}),
        ("ExportEntries", {"board_id": "live", "with_metadata": True}),
        ("GetGroup", {"group_id": "big"}),
        ("DeleteGroup", {"group_id": "big"}),
        ("ListBoards", {"page_size": 1000}),
        ("ListSnapshots", {"page_size": 1000}),
        ("ListRecent", {"user_id": "searcher"}),
        ("HideMember", {"member_id": "m1", "board_ids": boards}),
        ("EraseMember", {"member_id": "m1"}),
        ("GetPosts", {"post_ids": posts}),
        ("ListUserPosts", {"user_id": everyone[0], "page_size": 200}),
        ("ListFollowing", {"user_id": "reader", "page_size": 1000}),
        ("PollFeed", {"user_id": "reader", "newer_token": token, "page_size": 200}),
        ("BatchPublish", {"posts": [{"author_id": "a", "body": bytes(16384)}] * 250}),
        ("GetFeed", {"user_id": "reader", "page_size": 200, "board_id": "live"}),
        ("GetFollowingRanking", {"user_id": "reader", "board_id": "live"}),
        ("EraseUser", {"user_id": "reader"}),
        ("FinalizePeriod", {"board_id": "live", "force": True}),
        ("DeleteBoard", {"board_id": "live"}),
    ]


@timed
def test_the_largest_requests_stall_no_other_caller(server_of):
    ranking, feed = server_of("GetRanks"), server_of("GetFeed")
    others = Client(ranking.address), Client(feed.address)
    longest_ms, pool = {}, ThreadPoolExecutor(1)
    for method, fields in largest_requests(ranking, feed):
        server, waits = server_of(method), []
        request = server.encode(method, **fields)
        # As bytes, or parsing the replies would hold up this very thread.
        path = f"/{METHODS[method].containing_service.full_name}/{method}"
        large = pool.submit(list, server.channel.unary_stream(path)(request))
        while not (waits and large.done()):
            start = time.monotonic()
            others[0].GetAround(**ON_BOARD), others[1].GetFeed(user_id="nobody")
            waits.append(round(1000 * (time.monotonic() - start)))
        large.result()
        name = f"{method} {fields.get('board_id', '')}"
        longest_ms[name] = max(longest_ms.get(name, 0), *waits)
    print(longest_ms)
    assert max(longest_ms.values()) < 200
