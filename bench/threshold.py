"""What the follower threshold does to the cost of writing and of reading, and to the lag."""

import random

import graphs
from graphs import WITH_AND_WITHOUT_CACHE, calls_by, name, start_feed
from measure import Bench, run
from plot import Panel, save

USERS_SHARE, FOLLOWED_SAMPLES = 5, 500


def time_threshold(bench: Bench, users: int) -> None:
    graph = graphs.generate_graph(bench, max(users // USERS_SHARE, 1000))
    everyone = [name(user) for user in range(len(graph.followers))]
    authors = everyone[: graph.pull_authors(1)]
    readers = [name(reader) for reader in graph.readers()]
    thresholds = [10**power for power in range(len(str(graph.followers[0])) + 1)]
    largest_pushed = [name(graph.pull_authors(t) if t > 1 else 0) for t in thresholds]
    targets = sorted(target for each in graph.following for target in each)
    followed = [name(target) for target in targets[:: len(targets) // FOLLOWED_SAMPLES]]
    rng = random.Random(bench.next_seed())
    figures: list[list[float]] = []
    with bench.lab.rankfeed() as side:
        start_feed(side)
        graphs.import_follows(bench, [side], (("probe", author) for author in largest_pushed))
        graphs.import_follows(bench, [side], graph.edges())
        run(side, calls_by(bench, "any-feed", everyone), 0)
        # Falling, because an author who has been pulled once is pulled from then on.
        for threshold, author in reversed(list(zip(thresholds, largest_pushed))):
            # The probe is one more follower.
            flag = f"--fanout-threshold={threshold + (threshold > 1)}"
            start_feed(side, flag)
            write = run(side, calls_by(bench, "publish", rng.sample(authors, len(authors))), 0)
            write_followed = run(side, calls_by(bench, "publish", followed), 0)
            lag = run(side, calls_by(bench, "visible-post", [author] * 11, "--in-flight", "1"), 0)
            reads = []
            for flags in WITH_AND_WITHOUT_CACHE:
                start_feed(side, flag, *flags)
                run(side, calls_by(bench, "feed", readers), 0)
                reads.append(run(side, calls_by(bench, "feed", readers * 5), 0).total_us)
            figures.insert(0, [write.total_us, write_followed.total_us, *reads, lag.p50_ms])

    labels = ["Pure pull", *(f"{t:,}" for t in thresholds[1:-1]), "Pure push"]
    heading = [
        "Threshold",
        "A post by anyone, µs",
        "Weighted by followers, µs",
        "A read, µs",
        "With no cache, µs",
        "Lag, ms",
    ]
    rows = [[label, *(f"{x:,.1f}" for x in row)] for label, row in zip(labels, figures)]
    bench.report.add_table(heading, rows)
    by_anyone, by_followed, cached, uncached, lags = ([row[i] for row in figures] for i in range(5))
    panels = [
        Panel(
            "CPU for a post, µs", {"weighted by followers": by_followed, "any author": by_anyone}
        ),
        Panel("CPU for a read, µs", {"no cache": uncached, "cached": cached}),
        Panel("Lag of the largest delivery, ms", {"": lags}),
    ]
    save(bench.plots, "threshold.svg", panels, labels, "Follower threshold")
