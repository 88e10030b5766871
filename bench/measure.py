"""Timing the two sides in alternating rounds."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from statistics import fmean

from report import Report, Round, Sample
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


def seconds_for(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def pooled(rounds: list[Round]) -> Round:
    """Their mean, for work that falls in only some of them."""
    ours, recipe = (Sample(*map(fmean, zip(*map(astuple, side)))) for side in zip(*rounds))
    return ours, recipe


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
