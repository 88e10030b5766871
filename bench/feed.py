"""Feeds beside sorted sets."""

import random
from dataclasses import replace

from measure import Bench, Load, Round, run_both
from sides import Side

# Each reader follows 190 push authors and 10 pull authors.
PUSH_AUTHORS, PUSH_FOLLOWED = 4000, 190
PULL_AUTHORS, PULL_FOLLOWED = 100, 10


def import_follows(bench: Bench, sides: tuple[Side, Side], readers: int) -> None:
    """Authors are dealt like cards, so those of one kind have equally many followers."""
    rng = random.Random(bench.next_seed())
    path = bench.lab.directory / "follows.csv"
    kinds = [("author", PUSH_AUTHORS, PUSH_FOLLOWED), ("star", PULL_AUTHORS, PULL_FOLLOWED)]
    with path.open("w") as file:
        file.write("user,target\n")
        for name, authors, followed in kinds:
            deck: list[int] = []
            for reader in range(readers):
                if len(deck) < followed:
                    deck = rng.sample(range(authors), authors)
                file.writelines(f"player:{reader},{name}:{deck.pop()}\n" for _ in range(followed))
    for side in sides:
        side.command_line("import", "follows", str(path))


def time_calls(bench: Bench, sides: tuple[Side, Side], readers: int) -> None:
    import_follows(bench, sides, readers)
    followers = readers * PUSH_FOLLOWED // PUSH_AUTHORS
    pull = Load("pull", "feed", PULL_AUTHORS, 3000)
    push = Load("push", "feed", PUSH_AUTHORS, 2000, followers, ("--await-deliveries",))
    read = bench.scaled(Load("feed", "feed", readers, 50_000))

    # Every reader has an inbox, and it is full.
    run_both(sides, pull, bench.next_seed())
    run_both(sides, Load("each-feed", "feed", readers, readers), bench.next_seed())
    run_both(sides, replace(push, calls=18_000), bench.next_seed())

    deliveries: list[Round] = []
    reads: list[Round] = []
    for _ in range(bench.rounds):
        deliveries.append(run_both(sides, push, bench.next_seed()))
        run_both(sides, Load("pushed-feed", "feed", readers, 100), bench.next_seed())
        # A few of the newest posts are by pull authors.
        run_both(sides, replace(pull, calls=50), bench.next_seed())
        reads.append(run_both(sides, read, bench.next_seed()))
    bench.report.add_cost("Delivery, for each follower", deliveries, (3, 2.5))
    bench.report.add_cost("`GetFeed`, 20 posts", reads, (2, 1.5))

    # These few posts all fit in the replica's cache, which a large site's would not.
    ours = sides[0]
    ours.feed = ours.start_service("rankfeed-feed", "--ranking", ours.ranking, "--post-cache-mb=0")
    reads = bench.alternate(sides, Load("feed", "feed", readers, 50_000))
    bench.report.add_cost("The same, with no post cache", reads, (2, 1.5))


def time_feed(bench: Bench, readers: int) -> None:
    with bench.lab.contenders() as sides:
        # Between the follower counts of the two kinds of author.
        flags = ["--ranking", sides[0].ranking, "--fanout-threshold", str(readers * 3 // 40)]
        sides[0].feed = sides[0].start_service("rankfeed-feed", *flags)
        time_calls(bench, sides, readers)
