"""The memory that each kind of data takes, for planning a deployment."""

import boards
import graphs
from growth import time_small_cache
from measure import Bench, Load, run
from sides import process_peak_memory

MIB = 1 << 20


def measure_snapshot_board(bench: Bench, members: int) -> list[list[str]]:
    with bench.lab.rankfeed() as side:
        boards.prepare(bench, side, members)
        settled = side.redis_bytes()
        build = run(side, Load("build", "scheduler", members, 1), bench.next_seed())
        figures = [
            ("Redis", f"{settled / MIB:,.0f} MiB"),
            (
                "Redis, resident at its peak",
                f"{process_peak_memory(side.redis_pids[0]) / MIB:,.0f} MiB",
            ),
            ("the scheduler at its peak", f"{side.peak_memory(side.scheduler) / MIB:,.0f} MiB"),
            ("a full build", f"{build.seconds:.0f} s, and {build.total_us / 1e6:.0f} s of CPU"),
        ]
        boards.await_grace()
        time_small_cache(bench, side, members)
    return [[f"A snapshot board of {members:,}: {name}", figure] for name, figure in figures]


def measure_live_board(bench: Bench, members: int) -> list[list[str]]:
    with bench.lab.rankfeed() as side:
        boards.create(side, "10s", "live")
        empty = side.redis_bytes()
        for path in boards.score_files(bench, members):
            boards.import_file(side, path)
        full = side.redis_bytes()
        writes = bench.scaled(Load("submit-once", "ranking", members, 100_000))
        run(side, writes, bench.next_seed())
        each_request = (side.redis_bytes() - full) / writes.calls
    return [
        [f"Each member of a live board of {members:,}", f"{(full - empty) / members:.0f} B"],
        ["Each request id", f"{each_request:.0f} B"],
    ]


def measure_feed(bench: Bench, users: int) -> list[list[str]]:
    """Nobody has read, so there are no inboxes."""
    edges = list(graphs.generate_graph(bench, users).edges())
    authors = [graphs.name(user) for user in range(users)]
    with bench.lab.rankfeed() as side:
        graphs.start_feed(side)
        empty = side.redis_bytes()
        graphs.import_follows(bench, [side], edges)
        with_follows = side.redis_bytes()
        posting = graphs.calls_by(bench, "publish-batch", authors * 10)
        run(side, posting, bench.next_seed())
        each_post = (side.redis_bytes() - with_follows) / (10 * users)
    each_follow = (with_follows - empty) / len(edges)
    return [
        [f"Each of {len(edges):,} follows among {users:,} users", f"{each_follow:.0f} B"],
        ["Each post of 140 bytes, at 10 for each user", f"{each_post:.0f} B"],
    ]


def measure_sizes(bench: Bench, members: int) -> None:
    for rows in (
        measure_live_board(bench, min(max(members // 10, 100), 1_000_000)),
        measure_feed(bench, max(members // 1000, 1000)),
        measure_snapshot_board(bench, members),
    ):
        bench.report.add_table(["Sizing", "Figure"], rows)
