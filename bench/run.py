"""Times Rankfeed beside the recipe. docs/performance.md explains the method."""

import argparse
import os
import random
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from measure import Load, Report, Round, run, run_both
from sides import Side, contenders

IMPORT_PARTS = 5
BUILD_ROUNDS = 3
SNAPSHOT_GRACE_SECONDS = 6

# Each reader follows 190 push authors and 10 pull authors.
PUSH_AUTHORS, PUSH_FOLLOWED = 4000, 190
PULL_AUTHORS, PULL_FOLLOWED = 100, 10


@dataclass
class Bench:
    sides: tuple[Side, Side]
    directory: Path
    report: Report
    seed: int
    rounds: int
    scale: float

    def next_seed(self) -> int:
        self.seed += 1
        return self.seed

    def scaled(self, load: Load) -> Load:
        return replace(load, calls=max(int(load.calls * self.scale), 1))

    def compare(self, name: str, load: Load, targets: tuple[float, float]) -> None:
        load = self.scaled(load)
        rounds = [run_both(self.sides, load, self.next_seed()) for _ in range(self.rounds)]
        self.report.add_cost(name, rounds, targets)


def time_import(bench: Bench, members: int) -> None:
    """Scores are skewed: most are small, so ties are long."""
    rng = random.Random(bench.next_seed())
    path = bench.directory / "scores.csv"
    seconds = [0.0, 0.0]
    for part in range(IMPORT_PARTS):
        with path.open("w") as file:
            file.write("member,score\n")
            numbers = range(part, members, IMPORT_PARTS)
            file.writelines(f"player:{n},{int(rng.lognormvariate(7, 2))}\n" for n in numbers)
        for i in (part % 2, 1 - part % 2):
            start = time.monotonic()
            bench.sides[i].command_line("import", "scores", "board", str(path), "--no-snapshot")
            seconds[i] += time.monotonic() - start
    bench.report.add_other("Import, wall time", "s", [(seconds[0], seconds[1])], 3)


def time_build(bench: Bench, members: int) -> None:
    recipe = bench.sides[1]
    rounds = []
    for _ in range(BUILD_ROUNDS):
        ours, copy = run_both(
            bench.sides, Load("build", "scheduler", members, 1), bench.next_seed()
        )
        rounds.append((ours, copy))
        recipe.redis("DEL", "copy")
    seconds = [(ours.seconds, copy.seconds) for ours, copy in rounds]
    bench.report.add_other("Full snapshot, wall time", "s", seconds, 4)
    seconds = [(ours.total_us / 1e6, copy.total_us / 1e6) for ours, copy in rounds]
    bench.report.add_other("Full snapshot, total CPU", "s", seconds, None)


def used_memory(bench: Bench) -> list[int]:
    return [int(side.redis_info("used_memory")) for side in bench.sides]


def time_ranking(bench: Bench, members: int) -> None:
    ours = bench.sides[0]
    ours.command_line("board", "create", "board", "--operation", "add", "--refresh-interval", "1d")
    empty = used_memory(bench)
    time_import(bench, members)
    time_build(bench, members)
    time.sleep(SNAPSHOT_GRACE_SECONDS)
    each = [(full - before) / members for before, full in zip(empty, used_memory(bench))]
    bench.report.add_other("Redis memory for each member", "B", [(each[0], each[1])], 2)

    # Fills the replica's snapshot cache.
    run(ours, Load("ranks", "ranking", members, max(members // 2000, 1)), bench.next_seed())
    bench.compare("`GetAround`, 11 rows", Load("around", "ranking", members, 100_000), (6, 2))
    bench.compare("`ListEntries`, top 100", Load("top", "ranking", members, 50_000), (20, 2))
    bench.compare(
        "`GetRanks`, each of 100 members", Load("ranks", "ranking", members, 4000, 100), (4, 2)
    )
    bench.compare(
        "`SubmitScore` with rank, between refreshes",
        Load("submit", "ranking", members, 100_000),
        (3, 1.3),
    )
    bench.compare(
        "The same, each in batches of 100", Load("batch", "ranking", members, 3000, 100), (3, 2)
    )


def import_follows(bench: Bench, readers: int) -> None:
    """Authors are dealt like cards, so those of one kind have equally many followers."""
    rng = random.Random(bench.next_seed())
    path = bench.directory / "follows.csv"
    kinds = [("author", PUSH_AUTHORS, PUSH_FOLLOWED), ("star", PULL_AUTHORS, PULL_FOLLOWED)]
    with path.open("w") as file:
        file.write("user,target\n")
        for name, authors, followed in kinds:
            deck: list[int] = []
            for reader in range(readers):
                if len(deck) < followed:
                    deck = rng.sample(range(authors), authors)
                file.writelines(f"player:{reader},{name}:{deck.pop()}\n" for _ in range(followed))
    for side in bench.sides:
        side.command_line("import", "follows", str(path))


def time_feed(bench: Bench, readers: int) -> None:
    import_follows(bench, readers)
    followers = readers * PUSH_FOLLOWED // PUSH_AUTHORS
    pull = Load("pull", "feed", PULL_AUTHORS, 3000)
    push = Load("push", "feed", PUSH_AUTHORS, 2000, followers, ("--await-deliveries",))
    read = bench.scaled(Load("feed", "feed", readers, 50_000))

    # Every reader has an inbox, and it is full.
    run_both(bench.sides, pull, bench.next_seed())
    run_both(bench.sides, Load("each-feed", "feed", readers, readers), bench.next_seed())
    run_both(bench.sides, replace(push, calls=18_000), bench.next_seed())

    deliveries: list[Round] = []
    reads: list[Round] = []
    for _ in range(bench.rounds):
        deliveries.append(run_both(bench.sides, push, bench.next_seed()))
        run_both(bench.sides, Load("pushed-feed", "feed", readers, 100), bench.next_seed())
        # A few of the newest posts are by pull authors.
        run_both(bench.sides, replace(pull, calls=50), bench.next_seed())
        reads.append(run_both(bench.sides, read, bench.next_seed()))
    bench.report.add_cost("Delivery, for each follower", deliveries, (3, 2.5))
    bench.report.add_cost("`GetFeed`, 20 posts", reads, (2, 1.5))

    # These few posts all fit in the replica's cache, which a large site's would not.
    ours = bench.sides[0]
    ours.feed = ours.start_service("rankfeed-feed", "--ranking", ours.ranking, "--post-cache-mb=0")
    bench.compare("The same, with no post cache", Load("feed", "feed", readers, 50_000), (2, 1.5))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("programs", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["ranking", "feed"], help="run one half")
    parser.add_argument("--members", type=int, default=10_000_000, help="on the board")
    parser.add_argument("--readers", type=int, default=10_000, help="of feeds")
    parser.add_argument("--rounds", type=int, default=5, help="of each workload")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the calls in a round")
    parser.add_argument("--seed", type=int, default=random.randrange(2**31), help="for all data")
    parser.add_argument("--fsync", action="store_true", help="with AOF and appendfsync always")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    settings = ["--appendonly", "yes", "--appendfsync", "always"] if arguments.fsync else []
    # Between the follower counts of the two kinds of author.
    threshold = arguments.readers * 3 // 40
    report = Report()
    print(f"Seed {arguments.seed}, {os.cpu_count()} cores. Figures are Rankfeed / the recipe.")
    halves = [("ranking", time_ranking, arguments.members), ("feed", time_feed, arguments.readers)]
    with tempfile.TemporaryDirectory(prefix="rankfeed-bench-") as scratch:
        for name, time_half, size in halves:
            directory = Path(scratch) / name
            if arguments.only in (None, name):
                with contenders(arguments.programs, directory, settings, threshold) as sides:
                    print(f"{name}: {size:,}, Redis {sides[0].redis_info('redis_version')}")
                    seed, rounds, scale = arguments.seed, arguments.rounds, arguments.scale
                    time_half(Bench(sides, directory, report, seed, rounds, scale), size)
    print(f"\n{report}")


if __name__ == "__main__":
    main()
