"""The limits of docs/api.md on a request's own size."""

import resource
import time

import pytest
from harness import BUILD, METHODS, Client, Code, refused, timed
from product import DAILY, Board, at, follow_all, post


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
    scheduler, feed = lab.scheduler(store, ranking), lab.feed(store, threshold=100, inbox=200, ranking=ranking)
    # A sanitizer reserves terabytes.
    for server in (ranking, scheduler, feed) if "sanitize" not in BUILD.name else ():
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    Board(ranking, scheduler, id="board").build(dict.fromkeys(ids(10_000), 1))
    Board(ranking, scheduler, id="days", **DAILY)
    Board(ranking, scheduler, id="final").finalize(force=True)
    others = {"SnapshotService": scheduler, "FeedService": feed}
    return lambda method: others.get(METHODS[method].containing_service.name, ranking)


def test_each_limit_is_exact(server_of):
    for method, limit, fields in EDGES:
        call = getattr(server_of(method), method)
        call(**fields(limit))
        with pytest.raises(Exception, match="INVALID_ARGUMENT|RESOURCE_EXHAUSTED"):
            call(**fields(limit + 1))


def test_a_request_may_have_so_many_bytes_and_fields(stack):
    def unknown_field(size):
        length = size - 6
        varint = [length >> 7 * n & 127 | 128 * (n < 3) for n in range(4)]
        return b"\xfa\x7f" + bytes(varint) + bytes(length)

    call = stack.ranking.stub("ListBoards")
    call(unknown_field(4 << 20)), call(b"\x78\0" * 50_000)
    with refused(Code.RESOURCE_EXHAUSTED):
        call(unknown_field((4 << 20) + 1))
    with refused(Code.INVALID_ARGUMENT):
        call(b"\x78\0" * 50_001)


def largest_requests(ranking, feed):
    """The edges, and what costs most to answer."""
    everyone = [f"{n:0128}" for n in range(10_000)]
    Board(ranking, None, id="live", mode="MODE_LIVE").load({m: int(m) for m in everyone})
    ranking.UpdateGroup(group_id="big", add_member_ids=everyone[:5000])
    follow_all(feed, [("reader", member) for member in everyone[:5000]])
    post(feed, everyone[0], *["x" * 16384] * 200)
    rows = [{"board_id": "live", "member_id": m, "metadata": bytes(1024)} for m in everyone[:1000]]
    return [(method, fields(limit)) for method, limit, fields in EDGES] + [
        ("BatchSubmitScores", {"submissions": rows}),
        ("GetRanks", {"board_id": "live", "member_ids": everyone}),
        ("ListEntries", {"board_id": "live", "group_id": "big", "page_size": 1000}),
        ("ListEntries", {"board_id": "live", "page_size": 1000, "with_metadata": True}),
        ("CountEntries", {"board_id": "live", "scores": range(1000)}),
        ("DeleteGroup", {"group_id": "big"}),
        ("BatchPublish", {"posts": [{"author_id": "a", "body": bytes(16384)}] * 250}),
        ("GetFeed", {"user_id": "reader", "page_size": 200, "board_id": "live"}),
        ("GetFollowingRanking", {"user_id": "reader", "board_id": "live"}),
        ("EraseUser", {"user_id": "reader"}),
    ]


@timed
def test_the_largest_requests_stall_no_other_caller(server_of):
    ranking, feed = server_of("GetRanks"), server_of("GetFeed")
    others = Client(ranking.address), Client(feed.address)
    longest_ms = {}
    for method, fields in largest_requests(ranking, feed):
        large, waits = server_of(method).start(method, **fields), []
        while not (waits and large.done()):
            start = time.monotonic()
            others[0].GetAround(**ON_BOARD), others[1].GetFeed(user_id="nobody")
            waits.append(round(1000 * (time.monotonic() - start)))
        large.result()
        name = f"{method} {fields.get('board_id', '')}"
        longest_ms[name] = max(longest_ms.get(name, 0), *waits)
    print(longest_ms)
    assert max(longest_ms.values()) < 200
