"""A snapshot board beside a sorted set."""

import time

import boards
from measure import Bench, Load, pooled, run_both
from sides import Side

BUILD_ROUNDS = 3

Sides = tuple[Side, Side]


def time_import(bench: Bench, sides: Sides, members: int) -> None:
    seconds = [0.0, 0.0]
    for part, path in enumerate(boards.score_files(bench, members)):
        for i in (part % 2, 1 - part % 2):
            start = time.monotonic()
            boards.import_file(sides[i], path)
            seconds[i] += time.monotonic() - start
    bench.report.add_other("Import, wall time", "s", [(seconds[0], seconds[1])], 3)


def time_build(bench: Bench, sides: Sides, members: int) -> None:
    rounds = []
    for _ in range(BUILD_ROUNDS):
        rounds.append(run_both(sides, Load("build", "scheduler", members, 1), bench.next_seed()))
        sides[1].redis("DEL", "copy")
    seconds = [(ours.seconds, copy.seconds) for ours, copy in rounds]
    bench.report.add_other("Full snapshot, wall time", "s", seconds, 4)
    seconds = [(ours.total_us / 1e6, copy.total_us / 1e6) for ours, copy in rounds]
    bench.report.add_other("Full snapshot, total CPU", "s", seconds, None)


def used_memory(sides: Sides) -> list[int]:
    return [side.redis_bytes() for side in sides]


def measure_memory(bench: Bench, sides: Sides, members: int, empty: list[int], when: str) -> None:
    boards.await_grace()
    ours, recipe = ((full - before) / members for before, full in zip(empty, used_memory(sides)))
    bench.report.add_other(f"Redis memory for each member, {when}", "B", [(ours, recipe)], 2)


def time_reads(bench: Bench, sides: Sides, members: int) -> None:
    for name, load, targets in [
        ("`GetAround`, 11 rows", Load("around", "ranking", members, 100_000), (6, 2)),
        ("`ListEntries`, top 100", Load("top", "ranking", members, 50_000), (20, 2)),
        ("`GetRanks`, each of 100 members", Load("ranks", "ranking", members, 4000, 100), (4, 2)),
    ]:
        bench.report.add_cost(name, bench.alternate(sides, load), targets)


def time_writes(bench: Bench, sides: Sides, members: int) -> None:
    single = Load("submit", "ranking", members, 150_000, aftermath=boards.publish_if_ours)
    batch = Load("batch", "ranking", members, 3000, 100, aftermath=boards.publish_if_ours)
    for name, load, targets in [
        ("`SubmitScore` with rank", single, (3, 1.3)),
        ("The same, each in batches of 100", batch, (3, 2.0)),
    ]:
        bench.report.add_cost(name, [pooled(bench.alternate(sides, load))], targets)


def time_ranking(bench: Bench, members: int) -> None:
    with bench.lab.contenders() as sides:
        ours = sides[0]
        ours.start_scheduler()
        boards.create(ours, "1d")
        empty = used_memory(sides)
        time_import(bench, sides, members)
        boards.finish_rehash(sides[1], members)
        time_build(bench, sides, members)
        measure_memory(bench, sides, members, empty, "after a build")
        boards.warm(bench, ours, members)
        time_reads(bench, sides, members)

        boards.write_until(bench, ours, members, 96)
        rounds = bench.alternate(sides, Load("around", "ranking", members, 100_000))
        bench.report.add_cost("`GetAround` just before a fold", rounds, (6, 2))
        measure_memory(bench, sides, members, empty, "just before a fold")
        time_writes(bench, sides, members)
