"""Every method under conditions that nothing was tuned to, to find where one costs far more."""

import hashlib
import random
import secrets
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import boards
import graphs
import methods
from measure import Bench, Load, run
from report import Sample
from sides import FSYNC, Side

MOST_USERS, FOLLOWED, POSTS = 5000, 20, 3
RANKING_CALLS = [
    ("`GetAround`", "around", 10_000, 64),
    ("`ListEntries`, top 100", "top", 5000, 64),
    ("`GetRanks` of 100", "ranks", 1000, 64),
    ("`SubmitScore`", "submit", 10_000, 64),
    ("`BatchSubmitScores` of 100", "batch", 500, 64),
]
FEED_CALLS = [
    ("`GetFeed`", "feed", 5000),
    ("`GetFeed` with ranks", "ranked-feed", 3000),
    ("`GetFollowingRanking`", "following-ranking", 3000),
    ("`ListUserPosts`", "user-posts", 5000),
    ("`PollFeed`, twice", "poll", 3000),
    ("`WatchFeed`, to its first message", "brief-watch", 3000),
    ("`GetUser`", "get-user", 5000),
    ("The four lists of relations", "relations", 1000),
    ("`ListAuthors`", "authors", 1000),
    ("`Publish`, and its delivery", "publish", 2000),
    ("`BatchPublish`, for each post", "publish-batch", 5000),
    ("`Publish`, `EditPost`, `GetPosts` and `DeletePost`", "revise", 1000),
    ("`Follow` and `Unfollow`", "follow", 1000),
    ("`Mute` and `Unmute`", "mute", 1000),
    ("`Block` and `Unblock`", "block", 1000),
    ("`EraseUser`", "erase-user", 200),
]
ON_TWO_USERS = {"follow", "mute", "block"}


@dataclass
class Condition:
    name: str
    members: int
    id_size: int = 0
    equal_scores: bool = False
    hot: bool = False
    boards: int = 1
    secure: bool = False
    cluster: bool = False
    fsync: bool = False
    in_flight: int = 64

    def member(self, number: int) -> str:
        """As rankfeed-load names them."""
        plain = graphs.name(number)
        return hashlib.sha512(plain.encode()).hexdigest()[: self.id_size] if self.id_size else plain

    def flags(self, at_once: int = 64) -> tuple[str, ...]:
        flags = (f"--id-size={self.id_size}", f"--boards={self.boards}")
        return (*flags, f"--in-flight={min(at_once, self.in_flight)}", *["--hot"] * self.hot)


def secure(side: Side, directory: Path) -> None:
    cert, key, tokens = (directory / name for name in ("tls.crt", "tls.key", "tokens"))
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=bench"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    token = secrets.token_hex(20)
    tokens.write_text(f"admin {token}\ninternal {secrets.token_hex(20)}\n")
    side.client_flags = (f"--tls-ca={cert}", f"--token={token}")
    side.server_flags = (f"--tls-cert={cert}", f"--tls-key={key}", f"--tls-ca={cert}")
    side.server_flags += (f"--tokens-file={tokens}",)


@dataclass
class Trial:
    """One condition's servers. Each step gives a row's name, and what one of its calls cost."""

    bench: Bench
    side: Side
    condition: Condition

    def time_command(self, count: int, *arguments: str) -> Sample:
        before, start = self.side.cpu_seconds(), time.monotonic()
        self.side.command_line(*arguments)
        seconds = time.monotonic() - start
        redis, total = ((b - a) * 1e6 / count for a, b in zip(before, self.side.cpu_seconds()))
        return Sample(redis, total, seconds, count / seconds, 0, 0)

    def time_files(self) -> Iterator[tuple[str, Sample]]:
        condition, rng = self.condition, random.Random(self.bench.next_seed())
        members, path = condition.members, self.bench.lab.directory / "wide.csv"
        with path.open("w") as file:
            file.write("member,score\n")
            for n in range(members):
                score = 1 if condition.equal_scores else boards.skewed_score(rng)
                file.write(f"{condition.member(n)},{score}\n")
        if condition.boards > 1:
            boards.create_many(self.bench, self.side, condition.boards, members)
        else:
            boards.create(self.side, "1d")
        importing = ("import", "scores", "board", str(path), "--no-snapshot")
        yield "`rankfeed import`, each row", self.time_command(members, *importing)
        build = Load("build", "scheduler", members, condition.boards, members, condition.flags())
        yield "`BuildSnapshot`, each row", run(self.side, build, 0)
        exporting = ("export", "scores", "board", str(path))
        yield "`rankfeed export`, each row", self.time_command(members, *exporting)

    def warm(self) -> None:
        condition = self.condition
        calls = max(condition.members // 2000, condition.boards)
        run(self.side, Load("ranks", "ranking", condition.members, calls, 1, condition.flags()), 0)
        self.rest()

    def rest(self) -> None:
        """Or refreshing many boards would count against the calls that come next."""
        if self.condition.boards > 1:
            boards.await_rest(self.bench, self.side)

    def time_boards(self) -> Iterator[tuple[str, Sample]]:
        condition = self.condition
        for name, workload, calls, at_once in RANKING_CALLS + methods.CALLS:
            if workload == methods.CALLS[0][1]:
                self.rest()
            load = methods.load_for(self.bench, workload, condition.members, calls)
            yield name, run(
                self.side, replace(load, flags=condition.flags(at_once)), self.bench.next_seed()
            )

    def time_feed(self) -> Iterator[tuple[str, Sample]]:
        """Everyone follows their neighbours, and the first user, who is the hot one."""
        bench, condition = self.bench, self.condition
        users = [condition.member(n) for n in range(min(condition.members, MOST_USERS))]
        edges = {
            (user, target)
            for n, user in enumerate(users)
            for target in [users[0], *(users[(n + i) % len(users)] for i in range(FOLLOWED))]
            if target != user
        }
        graphs.import_follows(bench, [self.side], sorted(edges))
        run(self.side, graphs.calls_by(bench, "any-feed", users), 0)
        run(self.side, graphs.calls_by(bench, "publish-batch", users * POSTS), 0)
        rng = random.Random(bench.next_seed())
        for name, workload, calls in FEED_CALLS:
            count = max(int(calls * bench.scale), 1)
            ids = rng.choices(users[:1] if condition.hot else users[1:], k=count)
            if workload in ON_TWO_USERS:
                ids = [user for n, id_ in enumerate(ids) for user in (f"stranger:{n}", id_)]
            load = graphs.calls_by(bench, workload, ids, *condition.flags())
            if workload in ON_TWO_USERS:
                load = replace(load, calls=count)
            yield name, run(self.side, load, 0)


def time_condition(bench: Bench, condition: Condition) -> dict[str, Sample]:
    lab = replace(bench.lab, redis_settings=FSYNC) if condition.fsync else bench.lab
    with lab.side(condition.cluster) as side:
        if condition.secure:
            secure(side, lab.directory)
        side.ranking = side.start_service("rankfeed-ranking")
        side.start_scheduler()
        graphs.start_feed(side)
        trial = Trial(bench, side, condition)
        files = dict(trial.time_files())
        trial.warm()
        return files | dict(trial.time_feed()) | dict(trial.time_boards())


def time_conditions(bench: Bench, conditions: list[Condition]) -> None:
    columns = []
    for condition in conditions:
        print(f"  {condition.name}", flush=True)
        columns.append(time_condition(bench, condition))
    names = [condition.name for condition in conditions]
    costs = [[row, *(f"{c[row].total_us:,.0f}" for c in columns)] for row in columns[0]]
    bench.report.add_table(["Total CPU, µs", *names], costs)
    waits = [[row, *(f"{c[row].p99_ms:,.1f}" for c in columns)] for row in list(columns[0])[3:]]
    bench.report.add_table(["p99, ms", *names], waits)


def time_wide(bench: Bench, members: int) -> None:
    usual = Condition("Usual", max(members // 20, 100))
    time_conditions(
        bench,
        [
            usual,
            replace(usual, name="Ten members", members=10),
            replace(usual, name="36-byte ids", id_size=36),
            replace(usual, name="128-byte ids", id_size=128),
            replace(usual, name="Equal scores", equal_scores=True),
            replace(usual, name="One hot member", hot=True),
            Condition("Many boards", 100, boards=max(members // 1000, 2)),
            replace(usual, name="TLS and tokens", secure=True),
            replace(usual, name="Cluster", cluster=True),
            replace(usual, name="fsync always", fsync=True),
            replace(usual, name="One caller", in_flight=1),
        ],
    )


def time_huge(bench: Bench, members: int) -> None:
    time_conditions(bench, [Condition(f"{size:,}", size) for size in (members // 20, members * 5)])
