"""Timing the two sides in alternating rounds, and printing the comparison."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from sides import Side


@dataclass
class Load:
    """One round of calls by rankfeed-load."""

    workload: str
    service: str
    population: int
    calls: int
    operations_per_call: int = 1
    flags: tuple[str, ...] = ()


@dataclass
class Sample:
    """What a round cost. CPU is for each operation."""

    redis_us: float
    total_us: float
    seconds: float
    calls_per_second: float
    p50_ms: float
    p99_ms: float


Round = tuple[Sample, Sample]


def run(side: Side, load: Load, seed: int) -> Sample:
    command = [str(side.programs / "rankfeed-load"), load.workload, getattr(side, load.service)]
    command += ["--population", str(load.population), "--calls", str(load.calls)]
    command += ["--seed", str(seed), *load.flags]
    redis_before, total_before = side.cpu_seconds()
    timing = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    redis_after, total_after = side.cpu_seconds()
    operations = load.calls * load.operations_per_call
    seconds = timing["elapsed_us"] / 1e6
    return Sample(
        redis_us=(redis_after - redis_before) * 1e6 / operations,
        total_us=(total_after - total_before) * 1e6 / operations,
        seconds=seconds,
        calls_per_second=load.calls / seconds,
        p50_ms=timing["p50_us"] / 1e3,
        p99_ms=timing["p99_us"] / 1e3,
    )


def run_both(sides: tuple[Side, Side], load: Load, seed: int) -> Round:
    """The same calls on each side. Successive seeds take turns at which goes first."""
    first = seed % 2
    samples = {i: run(sides[i], load, seed) for i in (first, 1 - first)}
    return samples[0], samples[1]


def verdict(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.2f}×"
    return f"{ratio:.2f}× ({target:g}×, {'met' if ratio >= target else 'missed'})"


class Report:
    """Markdown tables. Each cell is Rankfeed's figure, then the recipe's."""

    def __init__(self) -> None:
        self.costs = [
            "| Workload | Redis µs | Ratio (target) | Total µs | Ratio (target) "
            "| Calls/s | p50 ms | p99 ms |",
            "|---|---|---|---|---|---|---|---|",
        ]
        self.others = ["| Measure | Rankfeed | Recipe | Ratio (target) |", "|---|---|---|---|"]

    def add_cost(self, name: str, rounds: list[Round], targets: tuple[float, float]) -> None:
        def pair(figure: Callable[[Sample], float], form: str) -> str:
            return " / ".join(format(median(figure(r[i]) for r in rounds), form) for i in (0, 1))

        def ratio(figure: Callable[[Sample], float], target: float) -> str:
            return verdict(median(figure(recipe) / figure(ours) for ours, recipe in rounds), target)

        cells = [
            name,
            pair(lambda s: s.redis_us, ".2f"),
            ratio(lambda s: s.redis_us, targets[0]),
            pair(lambda s: s.total_us, ".1f"),
            ratio(lambda s: s.total_us, targets[1]),
            pair(lambda s: s.calls_per_second, ",.0f"),
            pair(lambda s: s.p50_ms, ".1f"),
            pair(lambda s: s.p99_ms, ".1f"),
        ]
        self._add(self.costs, cells)

    def add_other(
        self, name: str, unit: str, rounds: list[tuple[float, float]], target: float | None
    ) -> None:
        figures = [f"{median(r[i] for r in rounds):.1f} {unit}" for i in (0, 1)]
        ratio = median(recipe / ours for ours, recipe in rounds)
        self._add(self.others, [name, *figures, verdict(ratio, target)])

    def __str__(self) -> str:
        return "\n".join([*self.costs, "", *self.others])

    @staticmethod
    def _add(table: list[str], cells: list[str]) -> None:
        table.append("| " + " | ".join(cells) + " |")
        print("  " + "  ".join(cells), flush=True)
