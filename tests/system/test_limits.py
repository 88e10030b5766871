"""The limits of docs/api.md on a request's own size: each is taken at its edge, and refused past it."""

import resource

import pytest
from harness import BUILD, Code, refused
from product import DAILY, Board, at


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


def test_each_limit_is_exact(lab, store):
    ranking = lab.server("ranking", store)
    scheduler, feed = lab.scheduler(store, ranking), lab.feed(store)
    # A sanitizer reserves terabytes.
    for server in (ranking, scheduler, feed) if "sanitize" not in BUILD.name else ():
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    Board(ranking, scheduler, id="board").build(dict.fromkeys(ids(10_000), 1))
    Board(ranking, scheduler, id="days", **DAILY)
    Board(ranking, scheduler, id="final").finalize(force=True)
    for method, limit, fields in EDGES:
        server = (
            scheduler
            if "Final" in method
            else feed
            if method.endswith(("Publish", "Follow", "Posts"))
            else ranking
        )
        getattr(server, method)(**fields(limit))
        with pytest.raises(Exception, match="INVALID_ARGUMENT|RESOURCE_EXHAUSTED"):
            getattr(server, method)(**fields(limit + 1))

    def padded(size):
        """With a field that the server does not know."""
        return (
            b"\xfa\x7f"
            + bytes(
                [
                    (size - 6) & 127 | 128,
                    (size - 6) >> 7 & 127 | 128,
                    (size - 6) >> 14 & 127 | 128,
                    (size - 6) >> 21,
                ]
            )
            + bytes(size - 6)
        )

    for request, one_more in [
        (padded(4 << 20), padded((4 << 20) + 1)),
        (b"\x78\0" * 50_000, b"\x78\0" * 50_001),
    ]:
        ranking.stub("ListBoards")(request)
        with refused(Code.RESOURCE_EXHAUSTED if len(request) == 4 << 20 else Code.INVALID_ARGUMENT):
            ranking.stub("ListBoards")(one_more)
