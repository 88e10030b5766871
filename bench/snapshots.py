"""What snapshots promise, apart from their cost: freshness, no stalls, a quick start, idleness."""

import time
from dataclasses import replace

import boards
from measure import Bench, Load, run, steadily
from sides import Side, wait_until
from stalls import scaled_rate, time_board_stall

WRITE_RATE, PROBE_RATE = 10_000, 20
FRESHNESS_SECONDS, IDLE_SECONDS = 100, 30
IDLE_BOARDS = 10_000


def time_freshness(bench: Bench, side: Side, members: int) -> None:
    """Long enough for a fold."""
    writing, probing = Load("submit", "ranking", members, 0), Load("visible", "ranking", members, 0)
    with steadily(side, writing, scaled_rate(bench, WRITE_RATE), bench.next_seed()) as writes:
        with steadily(side, probing, PROBE_RATE, bench.next_seed()) as probes:
            percent = side.percent_of_core(side.scheduler, FRESHNESS_SECONDS * bench.scale)
    note = f"{writes.calls_per_second:,.0f} writes/s"
    bench.report.add_bound(
        "From a write to everyone's view, p99", probes.p99_ms / 1e3, " s", 2, note
    )
    bench.report.add_bound("Scheduler meanwhile, of a core", percent, "%", 25)


def time_stalls(bench: Bench, side: Side, members: int) -> None:
    def build() -> None:
        side.command_line("snapshot", "build", "board", "--full")
        time.sleep(min(bench.scale, 1))

    def near_a_fold() -> None:
        """The writes that set it off are made beforehand, and wait for the next refresh."""
        boards.write_until(bench, side, members, 96)
        run(
            side,
            Load("batch", "ranking", members, max(members // 20_000, 3), 100),
            bench.next_seed(),
        )

    manifest = side.redis("KEYS", "*}snapshot")

    def is_swapping() -> bool:
        return side.redis_count(f"HEXISTS {manifest} upcoming") == 1

    def fold() -> None:
        side.command_line("snapshot", "build", "board")
        if bench.scale >= 1:
            wait_until(is_swapping, "there was no fold")
            wait_until(lambda: not is_swapping(), "the fold did not end")
        time.sleep(min(bench.scale, 1))

    side.command_line("board", "update", "board", "--refresh-interval=1d")
    time_board_stall(bench, side, members, "building", lambda: None, build)
    time_board_stall(bench, side, members, "folding", near_a_fold, fold)


def time_start(bench: Bench, side: Side, members: int) -> None:
    """With the most deltas to load. The time includes starting the client."""
    boards.write_until(bench, side, members, 96)
    seconds = []
    for _ in range(bench.rounds):
        start = time.monotonic()
        fresh = replace(side, ranking=side.start_service("rankfeed-ranking"))
        run(fresh, Load("around", "ranking", members, 100), bench.next_seed())
        seconds.append(time.monotonic() - start)
        side.stop_service(fresh.ranking)
    bench.report.add_bound("From a replica's start to 100 right answers", max(seconds), " s", 1)


def time_idle_boards(bench: Bench) -> None:
    with bench.lab.rankfeed() as side:
        side.start_scheduler()
        count = max(int(IDLE_BOARDS * bench.scale), 1)
        boards.create_many(bench, side, count, 1)
        boards.await_rest(bench, side)
        _, total_before = side.cpu_seconds()
        seconds = IDLE_SECONDS * bench.scale
        percent = side.percent_of_core(side.scheduler, seconds)
        note = (
            f"{100 * (side.cpu_seconds()[1] - total_before) / seconds:.2f}% with ranking and Redis"
        )
        name = f"Scheduler with {count:,} idle boards, of a core"
        bench.report.add_bound(name, percent, "%", 2, note)


def time_snapshots(bench: Bench, members: int) -> None:
    with bench.lab.rankfeed() as side:
        boards.prepare(bench, side, members, "1s")
        boards.warm(bench, side, members)
        time_freshness(bench, side, members)
        time_stalls(bench, side, members)
        time_start(bench, side, members)
    time_idle_boards(bench)
