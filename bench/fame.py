"""The feed's extremes: famous authors, readers who follow thousands, and idle watchers."""

import subprocess
import time
from dataclasses import replace
from statistics import median

from graphs import WITH_AND_WITHOUT_CACHE, calls_by, import_follows, name, start_feed
from measure import Bench, command_for, run
from sides import Side
from stalls import time_stall

ONE_AT_A_TIME = ("--in-flight", "1")


def gain_followers(bench: Bench, side: Side, author: str, count: int) -> None:
    import_follows(bench, [side], [("probe", author)])
    import_follows(bench, [side], ((name(n), author) for n in range(count - 1)))


def time_delivery(bench: Bench, side: Side, followers: int) -> None:
    fans = [name(n) for n in range(followers - 1)]
    gain_followers(bench, side, "popular", followers)
    run(side, calls_by(bench, "any-feed", fans), 0)
    sample = run(side, calls_by(bench, "visible-post", ["popular"] * 21, *ONE_AT_A_TIME), 0)
    title = f"From `Publish` to the feed of the last of {followers:,} followers"
    bench.report.add_bound(
        title, sample.p50_ms, " ms", None, f"the slowest of 21: {sample.p99_ms:.0f} ms"
    )

    def deliver() -> None:
        run(side, calls_by(bench, "visible-post", ["popular"] * 8, *ONE_AT_A_TIME), 0)

    reads = calls_by(bench, "feed", fans[:5000])
    time_stall(bench, side, reads, "delivering", lambda: run(side, reads, 0), deliver)


def time_publish(bench: Bench, side: Side, followers: int) -> None:
    gain_followers(bench, side, "unknown", 10)
    start = time.monotonic()
    gain_followers(bench, side, "famous", followers)
    seconds = time.monotonic() - start
    costs = [
        [
            run(
                side, calls_by(bench, "publish", [author] * max(int(20_000 * bench.scale), 10)), 0
            ).total_us
            for author in ("famous", "unknown")
        ]
        for _ in range(bench.rounds)
    ]
    note = " µs against ".join(f"{median(cost):.1f}" for cost in zip(*costs)) + " µs"
    ratio = median(famous / unknown for famous, unknown in costs)
    bench.report.add_bound(
        f"`Publish` with {followers:,} followers against 10", ratio, "×", 1.3, note
    )
    bench.report.add_bound(
        "Importing those followers, wall time for each", seconds * 1e6 / followers, " µs", None
    )


def time_watchers(bench: Bench, side: Side, count: int) -> None:
    """They all follow the famous author, and two others."""
    start_feed(side, "--fanout-threshold=1")
    load = calls_by(bench, "watch", [name(n) for n in range(count)], "--in-flight", str(count))
    seconds, memory = max(10 * bench.scale, 1), side.peak_memory(side.feed)
    without = side.percent_of_core(side.feed, seconds)
    with subprocess.Popen(command_for(side, load, 0), stdout=subprocess.DEVNULL) as watching:
        time.sleep(seconds)
        percent = side.percent_of_core(side.feed, seconds)
        each = (side.peak_memory(side.feed) - memory) / count / 1000
        note = f"{without:.2f}% with none; {each:.0f} KB each"
        bench.report.add_bound(
            f"A replica with {count:,} idle watchers, of a core", percent, "%", None, note
        )
        start = time.monotonic()
        side.command_line("post", "publish", "famous", "x" * 140)
        if watching.wait(60) != 0:
            raise RuntimeError("a watcher failed")
    bench.report.add_bound(
        "From `Publish` until all of them have it", time.monotonic() - start, " s", None
    )


def time_heavy_readers(bench: Bench, followed: int) -> None:
    """A tenth of those followed are pull authors. Each has 40 posts."""
    authors, readers = [name(n) for n in range(followed)], [f"reader:{n}" for n in range(21)]
    with bench.lab.rankfeed() as side:
        threshold = f"--fanout-threshold={len(readers) + 1}"
        start_feed(side, threshold)
        import_follows(
            bench, [side], ((reader, author) for reader in readers for author in authors)
        )
        import_follows(bench, [side], (("fan", author) for author in authors[::10]))
        run(side, calls_by(bench, "publish-batch", authors * 40), 0)
        # Or every first page would also list all these posts for its `newer_token`.
        time.sleep(2 * min(bench.scale, 1))
        rows = [["With no inbox"], ["First page"], ["A page past the inbox"]]
        for flags in WITH_AND_WITHOUT_CACHE:
            start_feed(side, threshold, *flags)
            side.redis("DEL", "none", *side.redis("KEYS", "*inbox:*").split())
            for row, workload, calls in zip(rows, ("feed", "feed", "deep-feed"), (21, 210, 30)):
                load = replace(calls_by(bench, workload, readers, *ONE_AT_A_TIME), calls=calls)
                row.append(f"{run(side, load, 0).p50_ms:.1f} ms")
    heading = f"`GetFeed` following {followed:,}, {followed // 10:,} of them pull authors"
    bench.report.add_table([heading, "p50", "With no cache"], rows)


def time_fame(bench: Bench, users: int) -> None:
    below_threshold = max(users // 10, 100) - 1
    with bench.lab.rankfeed() as side:
        start_feed(side, f"--fanout-threshold={below_threshold + 1}")
        time_delivery(bench, side, below_threshold)
        time_publish(bench, side, 5 * users)
        time_watchers(bench, side, users // 100)
    time_heavy_readers(bench, max(min(users // 200, 5000), 50))
