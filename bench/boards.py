"""The board that is timed, and bringing it into the states that matter."""

import json
import random
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Load, run
from sides import Side, wait_until

PARTS = 5
GRACE_SECONDS = 6


def create(side: Side, refresh_interval: str, mode: str = "snapshot") -> None:
    flags = ["--operation", "add", "--mode", mode, "--refresh-interval", refresh_interval]
    side.command_line("board", "create", "board", *flags)


def skewed_score(rng: random.Random) -> int:
    """Most are small, so ties are long."""
    return int(rng.lognormvariate(7, 2))


def score_files(bench: Bench, members: int, first: int = 0) -> Iterator[Path]:
    """Each is good until the next."""
    rng = random.Random(bench.next_seed())
    path = bench.lab.directory / "scores.csv"
    for part in range(PARTS):
        with path.open("w") as file:
            file.write("member,score\n")
            numbers = range(first + part, members, PARTS)
            file.writelines(f"player:{n},{skewed_score(rng)}\n" for n in numbers)
        yield path


def import_file(side: Side, path: Path) -> None:
    side.command_line("import", "scores", "board", str(path), "--no-snapshot")


def create_many(bench: Bench, side: Side, count: int, members: int) -> None:
    """Of up to 100 members each."""
    for workload in ("create-board", "batch"):
        load = Load(workload, "ranking", members, count, flags=("--boards", str(count)))
        run(side, load, bench.next_seed())


def prepare(
    bench: Bench, side: Side, members: int, refresh_interval: str = "1d", mode: str = "snapshot"
) -> None:
    """Leaves a scheduler running, and a snapshot built."""
    create(side, refresh_interval, mode)
    for path in score_files(bench, members):
        import_file(side, path)
    side.start_scheduler()
    side.command_line("snapshot", "build", "board")


def await_rest(bench: Bench, side: Side) -> None:
    """Until the scheduler has seen to every board that was written to."""
    if bench.scale >= 1:
        wait_until(lambda: not side.redis_count("ZCARD rf:{boards}marks"), "boards stay marked", 1)


def await_grace() -> None:
    """Until a base that was replaced is deleted."""
    time.sleep(GRACE_SECONDS)


def finish_rehash(recipe: Side, members: int) -> None:
    """A sorted set that has grown moves to its new table only as it is read."""
    script = "for _ = 1, ARGV[1] do redis.call('ZSCORE', KEYS[1], '') end"
    recipe.redis("EVAL", script, "1", "board", str(members))


def warm(bench: Bench, side: Side, members: int) -> None:
    """Fills the replica's snapshot cache."""
    run(side, Load("ranks", "ranking", members, max(members // 2000, 1)), bench.next_seed())


def fold_percent(side: Side) -> int:
    listed = json.loads(side.command_line("snapshot", "list", "--json"))
    return int(listed["snapshots"][0]["fold_percent"])


def publish(side: Side) -> None:
    """Refreshes the snapshot, and waits for a fold if that sets one off."""
    side.command_line("snapshot", "build", "board")
    wait_until(lambda: fold_percent(side) < 100, "the fold did not end", 0.25)


def publish_if_ours(side: Side) -> None:
    if side.scheduler != side.ranking:
        publish(side)


def write_until(bench: Bench, side: Side, members: int, percent: int) -> None:
    """Publishes deltas until they are this near to a fold, in steps of about 2%."""
    while fold_percent(side) < percent:
        run(
            side,
            Load("batch", "ranking", members, max(members // 70_000, 1), 100),
            bench.next_seed(),
        )
        side.command_line("snapshot", "build", "board")
