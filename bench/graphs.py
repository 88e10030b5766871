"""Follow graphs, and calls by their users."""

import csv
import gzip
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from measure import Bench, Load
from sides import Side

FOLLOWED, USUALLY_FOLLOWED, READERS_SHARE = 200, 4, 100
WITH_AND_WITHOUT_CACHE: list[list[str]] = [[], ["--post-cache-mb=0"]]


def name(user: int) -> str:
    return f"player:{user}"


@dataclass
class Graph:
    """Users are numbered from the most followed."""

    title: str
    following: list[list[int]]
    followers: list[int]

    @staticmethod
    def of(title: str, following: list[list[int]]) -> "Graph":
        counts = Counter(target for targets in following for target in targets)
        order = sorted(range(len(following)), key=lambda user: -counts[user])
        number = {user: new for new, user in enumerate(order)}
        renumbered = [[number[target] for target in following[user]] for user in order]
        return Graph(title, renumbered, [counts[user] for user in order])

    def readers(self) -> list[int]:
        """Those who follow about 200."""
        return [u for u, each in enumerate(self.following) if abs(len(each) - FOLLOWED) <= 50]

    def threshold_for(self, pull_authors_followed: int) -> int:
        """The one at which a reader follows that many pull authors, on average."""
        readers = self.readers()
        targets = sorted(target for reader in readers for target in self.following[reader])
        return self.followers[targets[pull_authors_followed * len(readers)]]

    def pull_authors(self, threshold: int) -> int:
        return sum(count >= threshold for count in self.followers)

    def edges(self) -> Iterable[tuple[str, str]]:
        return ((name(u), name(t)) for u, targets in enumerate(self.following) for t in targets)


def read_graph(path: Path) -> Graph:
    numbers: dict[str, int] = {}
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        edges = [
            [numbers.setdefault(row[column], len(numbers)) for column in ("user", "target")]
            for row in csv.DictReader(file)
        ]
    following: list[list[int]] = [[] for _ in numbers]
    for user, target in edges:
        following[user].append(target)
    return Graph.of("Real graph", following)


def generate_graph(bench: Bench, users: int) -> Graph:
    """The nth most followed has about 1/n of the first's followers."""
    rng, everyone = random.Random(bench.next_seed()), range(users)
    weights = list(accumulate(1 / (n + 1) for n in everyone))
    following = []
    for user in everyone:
        wanted = USUALLY_FOLLOWED if (user + 1) % READERS_SHARE else FOLLOWED
        targets: set[int] = set()
        while len(targets) < wanted:
            targets.update(rng.choices(everyone, cum_weights=weights, k=wanted - len(targets)))
            targets.discard(user)
        following.append(list(targets))
    return Graph.of(f"{users:,} users", following)


def import_follows(bench: Bench, sides: Iterable[Side], edges: Iterable[tuple[str, str]]) -> None:
    path = bench.lab.directory / "follows.csv"
    with path.open("w") as file:
        file.write("user,target\n")
        file.writelines(f"{user},{target}\n" for user, target in edges)
    for side in sides:
        side.command_line("import", "follows", str(path))


def calls_by(bench: Bench, workload: str, ids: Sequence[str], *flags: str) -> Load:
    """One call for each id, or for each hundred in a batch. It is good until the next alike."""
    path = bench.lab.directory / f"{workload}.ids"
    path.write_text("\n".join(ids))
    calls = -(-len(ids) // 100) if workload == "publish-batch" else len(ids)
    waits = (
        ("--await-deliveries",) if workload in ("publish", "publish-batch", "mix", "revise") else ()
    )
    return Load(
        workload, "feed", 100, calls, len(ids) / calls, ("--ids", str(path), *waits, *flags)
    )


def start_feed(side: Side, *flags: str) -> None:
    """In place of the one that is running."""
    if side.feed:
        side.stop_service(side.feed)
    side.feed = side.start_service("rankfeed-feed", "--ranking", side.ranking, *flags)
