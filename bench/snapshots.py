"""What snapshots promise, apart from their cost: freshness, no stalls, a quick start, idleness."""

import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median

import boards
from measure import Bench, Load, run, steadily
from sides import Side, process_cpu_seconds

WRITE_RATE, PROBE_RATE, READ_RATE = 10_000, 20, 5000
FRESHNESS_SECONDS, QUIET_SECONDS, IDLE_SECONDS = 100, 5, 30
IDLE_BOARDS = 10_000
SLOWLOG_US = 500


def percent_of_core(side: Side, address: str, seconds: float) -> float:
    before = process_cpu_seconds(side.service_pids[address])
    time.sleep(seconds)
    return 100 * (process_cpu_seconds(side.service_pids[address]) - before) / seconds


def time_freshness(bench: Bench, side: Side, members: int) -> None:
    """Long enough for a fold."""
    writing, probing = Load("submit", "ranking", members, 0), Load("visible", "ranking", members, 0)
    with steadily(side, writing, scaled_rate(bench, WRITE_RATE), bench.next_seed()) as writes:
        with steadily(side, probing, PROBE_RATE, bench.next_seed()) as probes:
            percent = percent_of_core(side, side.scheduler, FRESHNESS_SECONDS * bench.scale)
    note = f"{writes.calls_per_second:,.0f} writes/s"
    bench.report.add_bound(
        "From a write to everyone's view, p99", probes.p99_ms / 1e3, " s", 2, note
    )
    bench.report.add_bound("Scheduler meanwhile, of a core", percent, "%", 25)


def scaled_rate(bench: Bench, rate: int) -> int:
    return max(int(rate * min(bench.scale, 1)), 100)


def time_stall(
    bench: Bench,
    side: Side,
    reading: Load,
    name: str,
    set_up: Callable[[], object],
    work: Callable[[], object],
    rounds: int = 3,
) -> None:
    def read_p99_ms(during: Callable[[], object]) -> float:
        with steadily(side, reading, scaled_rate(bench, READ_RATE), bench.next_seed()) as reads:
            during()
        return reads.p99_ms

    quiet, busy, slowest = [], [], []
    side.redis(
        "CONFIG", "SET", "slowlog-log-slower-than", str(SLOWLOG_US), "slowlog-max-len", "9999"
    )
    for _ in range(min(bench.rounds, rounds)):
        set_up()
        quiet.append(read_p99_ms(lambda: time.sleep(max(QUIET_SECONDS * bench.scale, 0.1))))
        side.redis("SLOWLOG", "RESET")
        busy.append(read_p99_ms(work))
        time.sleep(boards.GRACE_SECONDS * min(bench.scale, 1))
        slowest.append(max(side.slow_commands_us(), default=SLOWLOG_US) / 1e3)
    ratio = median(b / q for b, q in zip(busy, quiet))
    note = f"{median(busy):.2f} ms against {median(quiet):.2f}"
    note += f"; the worst round {max(b / q for b, q in zip(busy, quiet)):.1f}×" * (len(busy) > 1)
    bench.report.add_bound(f"Read p99 while {name}, against quiet", ratio, "×", 3, note)
    bench.report.add_bound(f"Slowest Redis command while {name}", max(slowest), " ms", 10)


def time_board_stall(
    bench: Bench,
    side: Side,
    members: int,
    name: str,
    set_up: Callable[[], object],
    work: Callable[[], object],
    rounds: int = 3,
) -> None:
    def set_up_and_warm() -> None:
        set_up()
        boards.warm(bench, side, members)

    time_stall(
        bench, side, Load("around", "ranking", members, 0), name, set_up_and_warm, work, rounds
    )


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

    def fold() -> None:
        boards.publish(side)
        time.sleep(min(bench.scale, 1))
        if bench.scale >= 1 and boards.fold_percent(side) >= 96:
            raise RuntimeError("there was no fold")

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
        percent = percent_of_core(side, side.scheduler, seconds)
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
