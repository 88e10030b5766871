"""Feeds beside sorted sets."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import graphs
from graphs import Graph, calls_by, name, start_feed
from measure import Bench, Load, run, run_both
from report import Round
from sides import Side

PULL_AUTHORS_FOLLOWED = 10
FILLING, ROUND, PACED, BACKLOG = 5_000_000, 500_000, 200_000, 2_000_000
PACED_DELIVERIES_PER_SECOND = 60_000


def start_recipe(side: Side, *flags: str) -> None:
    side.stop_service(side.feed)
    side.feed = side.start_service("rankfeed-recipe", "--key-prefix", "", *flags)


@dataclass
class Contest:
    bench: Bench
    sides: tuple[Side, Side]
    graph: Graph
    threshold: int
    rng: random.Random

    def __post_init__(self) -> None:
        self.pulled = self.graph.pull_authors(self.threshold)
        self.readers = [name(reader) for reader in self.graph.readers()]
        self.fame = list(accumulate(self.graph.followers[self.pulled :]))

    def both(self, load: Load) -> Round:
        return run_both(self.sides, load, self.bench.next_seed())

    def count(self, full: int) -> int:
        return max(int(full * self.bench.scale), 10)

    def push_authors(self, count: int) -> list[int]:
        """In proportion to their followers."""
        authors = range(self.pulled, len(self.graph.followers))
        return self.rng.choices(authors, cum_weights=self.fame, k=count)

    def deliveries(self, workload: str, count: int, paced: bool = False) -> Load:
        authors, total = [], 0
        while total < self.count(count):
            authors += self.push_authors(1)
            total += self.graph.followers[authors[-1]]
        rate = max(PACED_DELIVERIES_PER_SECOND * len(authors) // total, 1)
        flags = ("--rate", str(rate)) if paced else ()
        load = calls_by(self.bench, workload, [name(author) for author in authors], *flags)
        return replace(load, operations_per_call=total / load.calls)

    def pull_posts(self, count: int) -> Load:
        return calls_by(
            self.bench, "publish", [name(self.rng.randrange(self.pulled)) for _ in range(count)]
        )

    def post_by_each(self) -> Load:
        """So that the recipe has made its inboxes too before it is timed."""
        authors = range(self.pulled, sum(count > 0 for count in self.graph.followers))
        return calls_by(self.bench, "publish-batch", [name(author) for author in authors])

    def reads(self) -> Load:
        return calls_by(self.bench, "feed", self.rng.choices(self.readers, k=self.count(40_000)))

    def add(self, row: str, rounds: list[Round], targets: tuple[float, float]) -> None:
        self.bench.report.add_cost(f"{self.graph.title}: {row}", rounds, targets)

    def prepare(self) -> None:
        """Every user has an inbox, so no delivery is skipped."""
        start_feed(self.sides[0], f"--fanout-threshold={self.threshold}")
        start_recipe(self.sides[1], f"--pull-authors={self.pulled}")
        graphs.import_follows(self.bench, self.sides, self.graph.edges())
        everyone = [name(user) for user in range(len(self.graph.followers))]
        run(self.sides[0], calls_by(self.bench, "any-feed", everyone), 0)
        self.both(self.post_by_each())
        self.both(self.deliveries("publish-batch", FILLING))

    def time_deliveries_and_reads(self) -> None:
        start_recipe(self.sides[1], f"--pull-authors={self.pulled}")
        self.both(self.pull_posts(40 * self.pulled))
        self.both(self.deliveries("publish-batch", ROUND))
        deliveries, paced, reads = [], [], []
        for _ in range(self.bench.rounds):
            deliveries.append(self.both(self.deliveries("publish", ROUND)))
            paced.append(self.both(self.deliveries("publish", PACED, paced=True)))
            self.both(self.pull_posts(self.pulled // 2 + 1))
            reads.append(self.both(self.reads()))
            self.bench.next_seed()  # An odd number of seeds, so the other side goes first next.
        self.add("delivery, for each follower", deliveries, (3, 2.5))
        self.add("the same, paced so that no post waits", paced, (3, 2.5))
        self.add("`GetFeed`, 20 posts", reads, (2, 1.5))

    def time_reads_without_cache(self) -> None:
        start_feed(self.sides[0], f"--fanout-threshold={self.threshold}", "--post-cache-mb=0")
        rounds = [self.both(self.reads()) for _ in range(self.bench.rounds)]
        self.add("the same, with no cache", rounds, (2, 1.5))
        start_feed(self.sides[0], f"--fanout-threshold={self.threshold}")

    def time_mix(self) -> None:
        """It comes first, while the recipe has pushed every post: both then show the same pages."""
        start_recipe(self.sides[1])
        self.both(calls_by(self.bench, "publish", [name(n) for n in range(self.pulled)]))
        rounds = []
        for _ in range(self.bench.rounds):
            users = self.rng.choices(range(len(self.graph.followers)), k=self.count(4000) * 10)
            for place in (6, 7, 8):
                users[place::10] = self.push_authors(len(users) // 10)
            rounds.append(self.both(calls_by(self.bench, "mix", [name(user) for user in users])))
        self.add("60% home reads, 30% user reads, 10% posts", rounds, (2, 2))

    def time_backlog(self) -> None:
        start_recipe(self.sides[1], f"--pull-authors={self.pulled}", "--lists")
        run(self.sides[1], self.post_by_each(), 0)
        self.both(self.deliveries("publish-batch", BACKLOG))
        rounds = [
            self.both(self.deliveries("publish-batch", BACKLOG)) for _ in range(self.bench.rounds)
        ]
        self.add("delivery under backlog", rounds, (2, 2))


def time_graph(bench: Bench, graph: Graph) -> None:
    with bench.lab.contenders() as sides:
        threshold = graph.threshold_for(PULL_AUTHORS_FOLLOWED)
        contest = Contest(bench, sides, graph, threshold, random.Random(bench.next_seed()))
        print(f"  {graph.title}: {sum(graph.followers):,} follows, threshold {threshold:,}")
        contest.prepare()
        contest.time_mix()
        contest.time_deliveries_and_reads()
        contest.time_reads_without_cache()
        contest.time_backlog()


def inbox_sizes(bench: Bench) -> Iterator[tuple[float, float]]:
    """One post by each of the authors followed, whom the inbox has to list too."""
    authors = [name(n) for n in range(graphs.FOLLOWED)]
    with bench.lab.contenders() as sides:
        start_feed(sides[0])
        graphs.import_follows(bench, sides, (("reader", author) for author in authors))
        run_both(sides, calls_by(bench, "any-feed", ["reader"]), 0)
        for workload, ids in [("publish", authors), ("feed", ["reader"])]:
            run_both(sides, calls_by(bench, workload, ids), 0)
            ours, recipe = (
                side.redis("MEMORY", "USAGE", side.redis("KEYS", "*inbox:reader"), "SAMPLES", "0")
                for side in sides
            )
            yield int(ours) / len(authors), int(recipe) / len(authors)


def measure_inbox_memory(bench: Bench) -> None:
    """When a delivery compacts an inbox is partly chance, so it takes rounds too."""
    rounds = [list(inbox_sizes(bench)) for _ in range(bench.rounds)]
    for when, sizes in zip(("as delivered", "once read"), zip(*rounds)):
        bench.report.add_other(f"Inbox memory for each of 200 entries, {when}", "B", [*sizes], 6)


def time_feed(bench: Bench, users: int) -> None:
    measure_inbox_memory(bench)
    if bench.real_graph:
        time_graph(bench, graphs.read_graph(bench.real_graph))
    else:
        print("  The real graph is skipped: give --graph")
    time_graph(bench, graphs.generate_graph(bench, users))
