"""How costs grow with a board, and a board that is far larger than a replica's cache."""

from dataclasses import dataclass, replace
from statistics import median

import boards
from measure import Bench, Load, run
from sides import Side

BUILD_ROUNDS = 3
SMALL_CACHE_MB = 256


@dataclass
class PerMember:
    build_us: float
    redis_bytes: float
    scheduler_bytes: float


def time_read_growth(bench: Bench, members: int) -> None:
    sizes = [members, max(members // 1000, 100)]
    with bench.lab.rankfeed() as large, bench.lab.rankfeed() as small:
        for side, size in zip((large, small), sizes):
            boards.prepare(bench, side, size)
            boards.warm(bench, side, size)
        costs = [
            [
                run(side, bench.scaled(Load("around", "ranking", size, 100_000)), bench.next_seed())
                for side, size in zip((large, small), sizes)
            ]
            for _ in range(2 * bench.rounds)
        ]
    ratio = median(a.total_us / b.total_us for a, b in costs)
    note = " against ".join(f"{median(c[i].total_us for c in costs):.1f} µs" for i in (0, 1))
    bench.report.add_bound(
        f"`GetAround` at {sizes[0]:,} against {sizes[1]:,}", ratio, "×", 1.3, note
    )


def measure_builds(bench: Bench, side: Side, members: int) -> PerMember:
    empty = side.redis_bytes()
    boards.prepare(bench, side, members)
    build = Load("build", "scheduler", members, 1)
    seconds = median(run(side, build, bench.next_seed()).seconds for _ in range(BUILD_ROUNDS))
    boards.await_grace()
    return PerMember(
        build_us=seconds * 1e6 / members,
        redis_bytes=(side.redis_bytes() - empty) / members,
        scheduler_bytes=side.peak_memory(side.scheduler) / members,
    )


def time_small_cache(bench: Bench, side: Side, members: int) -> None:
    flag = f"--snapshot-cache-mb={SMALL_CACHE_MB}"
    side = replace(side, ranking=side.start_service("rankfeed-ranking", flag))
    load = bench.scaled(Load("around", "ranking", members, 100_000))
    _, *rounds = (run(side, load, bench.next_seed()) for _ in range(1 + bench.rounds))
    cost = sorted(rounds, key=lambda sample: sample.total_us)[len(rounds) // 2]
    note = (
        f"{cost.redis_us:.1f} µs of it Redis; {cost.calls_per_second:,.0f} calls/s; "
        f"p99 {cost.p99_ms:.1f} ms; the replica peaks at {side.peak_memory(side.ranking) >> 20} MiB"
    )
    name = f"`GetAround` at {members:,} from a {SMALL_CACHE_MB} MiB cache"
    bench.report.add_bound(name, cost.total_us, " µs", None, note)


def time_growth(bench: Bench, members: int) -> None:
    time_read_growth(bench, members)
    with bench.lab.rankfeed() as side:
        small = measure_builds(bench, side, members // 2)
    with bench.lab.rankfeed() as side:
        large = measure_builds(bench, side, members * 5)
        for name, unit, figures in [
            ("Build time", "µs", (large.build_us, small.build_us)),
            ("Redis memory", "B", (large.redis_bytes, small.redis_bytes)),
            ("Scheduler's peak memory", "B", (large.scheduler_bytes, small.scheduler_bytes)),
        ]:
            bench.report.add_bound(
                f"{name} for each member at {members * 5:,} against {members // 2:,}",
                figures[0] / figures[1],
                "×",
                1.5,
                " against ".join(f"{figure:.3g} {unit}" for figure in figures),
            )
        time_small_cache(bench, side, members * 5)
