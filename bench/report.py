"""What was measured, and printing it."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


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
