"""Cost against a board's size, and latency against load, beside a sorted set."""

import time
from statistics import median

import boards
from measure import Bench, Load, steadily
from plot import Panel, save
from sides import Side

CALLS = {"GetAround": "around", "SubmitScore": "submit"}
RATES = [1000, 2000, 4000, 8000, 12_000, 16_000, 24_000]
SECONDS_AT_A_RATE = 3
SIDES = ["Rankfeed", "the recipe"]


def report(bench: Bench, file: str, x_title: str, labels: list[str], panels: list[Panel]) -> None:
    rows = [
        [f"{panel.title}: {side}", *(f"{value:,.1f}" for value in line)]
        for panel in panels
        for side, line in panel.lines.items()
    ]
    bench.report.add_table([x_title, *labels], rows)
    save(bench.plots, file, panels, labels, x_title)


def time_sizes(bench: Bench, sides: tuple[Side, Side], sizes: list[int]) -> None:
    panels = [Panel(f"{name}, total CPU, µs", {side: [] for side in SIDES}) for name in CALLS]
    for first, size in zip([0, *sizes], sizes):
        for path in boards.score_files(bench, size, first):
            for side in sides:
                boards.import_file(side, path)
        sides[0].command_line("snapshot", "build", "board", "--full")
        boards.warm(bench, sides[0], size)
        boards.finish_rehash(sides[1], size)
        for panel, workload in zip(panels, CALLS.values()):
            load = Load(workload, "ranking", size, 30_000, aftermath=boards.publish_if_ours)
            for line, samples in zip(panel.lines.values(), zip(*bench.alternate(sides, load))):
                line.append(median(sample.total_us for sample in samples))
    report(bench, "cost.svg", "Members", [f"{size:,}" for size in sizes], panels)


def time_loads(bench: Bench, sides: tuple[Side, Side], members: int) -> None:
    panels = [Panel(f"{name}, p99, ms", {side: [] for side in SIDES}) for name in CALLS]
    for panel, workload in zip(panels, CALLS.values()):
        for rate in RATES:
            for line, side in zip(panel.lines.values(), sides):
                load = Load(workload, "ranking", members, 0)
                with steadily(side, load, rate, bench.next_seed()) as calls:
                    time.sleep(max(SECONDS_AT_A_RATE * bench.scale, 0.05))
                line.append(calls.p99_ms)
    report(bench, "latency.svg", "Calls a second", [f"{rate:,}" for rate in RATES], panels)


def time_curves(bench: Bench, members: int) -> None:
    with bench.lab.contenders() as sides:
        sides[0].start_scheduler()
        boards.create(sides[0], "1d")
        sizes = [size for power in range(5, -1, -1) if (size := members // 10**power) >= 100]
        time_sizes(bench, sides, sizes)
        time_loads(bench, sides, members)
