"""Timing the two sides in alternating rounds, and printing the comparison."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from statistics import fmean, median

from sides import Lab, Side


@dataclass
class Load:
    """One round of calls by rankfeed-load."""

    workload: str
    service: str
    population: int
    calls: int
    operations_per_call: float = 1
    flags: tuple[str, ...] = ()
    # Work that the calls cause. It counts in their CPU, but not in their wall time.
    aftermath: Callable[[Side], None] | None = None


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


def command_for(side: Side, load: Load, seed: int) -> list[str]:
    command = [str(side.programs / "rankfeed-load"), load.workload, getattr(side, load.service)]
    command += ["--population", str(load.population), "--calls", str(load.calls)]
    return command + ["--seed", str(seed), *side.client_flags, *load.flags]


def run(side: Side, load: Load, seed: int) -> Sample:
    redis_before, total_before = side.cpu_seconds()
    done = subprocess.run(command_for(side, load, seed), stdout=subprocess.PIPE, check=True)
    timing = json.loads(done.stdout.splitlines()[-1])
    if load.aftermath:
        load.aftermath(side)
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


@dataclass
class Steady:
    """How calls at a steady rate fared."""

    calls_per_second: float = 0
    p99_ms: float = 0


@contextmanager
def steadily(side: Side, load: Load, rate: int, seed: int) -> Iterator[Steady]:
    """Keeps calling until the block ends. The figures are set then."""
    command = command_for(side, replace(load, calls=10**8), seed) + ["--rate", str(rate)]
    steady = Steady()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            process.stdout.readline()
            yield steady
        finally:
            process.terminate()
        timing = json.loads(process.stdout.read())
    if process.returncode:
        raise RuntimeError(f"the {load.workload} load failed")
    steady.calls_per_second = timing["calls"] * 1e6 / timing["elapsed_us"]
    steady.p99_ms = timing["p99_us"] / 1e3


def run_both(sides: tuple[Side, Side], load: Load, seed: int) -> Round:
    """The same calls on each side. Successive seeds take turns at which goes first."""
    first = seed % 2
    samples = {i: run(sides[i], load, seed) for i in (first, 1 - first)}
    return samples[0], samples[1]


def pooled(rounds: list[Round]) -> Round:
    """Their mean, for work that falls in only some of them."""
    ours, recipe = (Sample(*map(fmean, zip(*map(astuple, side)))) for side in zip(*rounds))
    return ours, recipe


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
        self.more: list[list[str]] = []
        self.bounds = ["| Measure | Figure | At most | Beside it |", "|---|---|---|---|"]

    def add_cost(self, name: str, rounds: list[Round], targets: tuple[float | None, float]) -> None:
        def pair(figure: Callable[[Sample], float], form: str) -> str:
            return " / ".join(format(median(figure(r[i]) for r in rounds), form) for i in (0, 1))

        def ratio(figure: Callable[[Sample], float], target: float | None) -> str:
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

    def add_bound(
        self, name: str, figure: float, unit: str, most: float | None, note: str = ""
    ) -> None:
        target = "" if most is None else f"{most:g}{unit}, {'met' if figure <= most else 'missed'}"
        self._add(self.bounds, [name, f"{figure:.2f}{unit}", target, note])

    def add_table(self, heading: list[str], rows: list[list[str]]) -> None:
        self.more.append(["| " + " | ".join(heading) + " |", "|---" * len(heading) + "|"])
        for row in rows:
            self._add(self.more[-1], row)

    def __str__(self) -> str:
        tables = [self.costs, self.others, self.bounds, *self.more]
        return "\n\n".join("\n".join(table) for table in tables if len(table) > 2)

    @staticmethod
    def _add(table: list[str], cells: list[str]) -> None:
        table.append("| " + " | ".join(cells) + " |")
        print("  " + "  ".join(cells), flush=True)


@dataclass
class Bench:
    lab: Lab
    report: Report
    seed: int
    rounds: int
    scale: float
    real_graph: Path | None = None
    plots: Path | None = None

    def next_seed(self) -> int:
        self.seed += 1
        return self.seed

    def scaled(self, load: Load) -> Load:
        return replace(load, calls=max(int(load.calls * self.scale), 1))

    def alternate(self, sides: tuple[Side, Side], load: Load) -> list[Round]:
        return [run_both(sides, self.scaled(load), self.next_seed()) for _ in range(self.rounds)]
