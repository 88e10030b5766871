"""Steady work on a bounded amount of data, for TEST_SOAK_MINUTES. See docs/reliability.md."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import grpc
import pytest
from harness import Client
from product import DAILY, OFTEN, WEEKLY, Board, follow_all, rollup_of

MINUTES = float(os.environ.get("TEST_SOAK_MINUTES", 0))
MEMBERS = [f"m{n}" for n in range(20_000)]
USERS = MEMBERS[:200]


def resident_bytes(server):
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * 4096


class Work:
    def __init__(self, ranking, scheduler, feed):
        self.ranking, self.scheduler, self.feed = ranking, scheduler, feed
        self.boards = [
            Board(ranking, scheduler, "ADD", mode=mode, refresh_interval=OFTEN, **DAILY)
            for mode in (1, 2)
        ]
        for board in self.boards:
            board.build(dict.fromkeys(MEMBERS, 1))
        self.rollup = Board(
            ranking, scheduler, rollup=rollup_of(*self.boards), refresh_interval=OFTEN, **WEEKLY
        )
        # A rollup's source keeps the last 8 MB of its log, which would take the whole run to fill.
        for board in self.boards * 25:
            board.load(dict.fromkeys(MEMBERS, 1))
        follow_all(
            feed, [(user, author) for user in USERS for author in ("m0", "m1") if user != author]
        )
        follow_all(feed, [(user, USERS[n - 1]) for n, user in enumerate(USERS)])
        self.posts = {}

    def score(self, n):
        member = MEMBERS[n * 7 % len(MEMBERS)]
        for board in self.boards:
            board.submit(member, n % 100, request_id=str(n), metadata=b"x" * (member in USERS))
            board.load(dict.fromkeys(MEMBERS[n % 999 :: 999], 1))
        for board in (*self.boards, self.rollup):
            board.around(member, with_metadata=True), board.ranks(*USERS[:50]), board.page()
        self.ranking.AddRecent(user_id=USERS[n % 200], item=str(n))

    def talk(self, n):
        user = USERS[n % 200]
        if old := self.posts.get(user):
            self.feed.EditPost(post_id=old, body=b"edited"), self.feed.DeletePost(post_id=old)
        self.posts[user] = self.feed.Publish(
            author_id=user, body=bytes(200), request_id=str(n)
        ).post.id
        self.feed.Follow(user_id=user, target_id="star"), self.feed.Unfollow(
            user_id=user, target_id="star"
        )
        token = self.feed.GetFeed(user_id=user, board_id=self.rollup.id).newer_token
        self.feed.PollFeed(user_id=user, newer_token=token)
        watch = self.feed.stream("WatchFeed", user_id=user)
        next(watch), watch.cancel()

    def come_and_go(self, n):
        board = Board(self.ranking, self.scheduler, mode=1 + n % 2)
        board.build({f"guest{n}": 1, "stays": 2})
        self.ranking.EraseMember(member_id=f"guest{n}")
        board.finalize(force=True), board.exported(), board.delete()
        self.feed.Publish(author_id=f"guest{n}"), self.feed.Follow(
            user_id=f"guest{n}", target_id="m0"
        )
        self.feed.EraseUser(user_id=f"guest{n}")
        stranger = Client(self.ranking.address)
        with pytest.raises(grpc.RpcError), stranger.channel:
            stranger.GetAround(board_id=board.id, member_id="nobody")
        time.sleep(1)


@pytest.mark.skipif(not MINUTES, reason="TEST_SOAK_MINUTES is not set")
def test_memory_is_flat(lab, store):
    """Request ids are kept for 10 minutes, so the first half is left for things to fill."""
    ranking = lab.server("ranking", store)
    servers = {
        "ranking": ranking,
        "scheduler": lab.scheduler(store, ranking),
        "feed": lab.feed(store, ranking=ranking, threshold=50),
    }
    work, samples, start = Work(*servers.values()), [], time.monotonic()

    def sample(n):
        sizes = {name: resident_bytes(server) for name, server in servers.items()}
        samples.append(sizes | {"Redis": store.client.info("memory")["used_memory"]})

    def repeat(step, pause):
        for n in itertools.count():
            time.sleep(max(start + n * pause - time.monotonic(), 0))
            if time.monotonic() > start + 60 * MINUTES:
                return n
            step(n)

    with ThreadPoolExecutor(4) as pool:
        print(
            "rounds",
            list(
                pool.map(
                    repeat, (work.score, work.talk, work.come_and_go, sample), (0.1, 0.05, 2, 1)
                )
            ),
        )
    sixth = len(samples) // 6
    mib = {
        name: [
            round(median(s[name] for s in samples[n * sixth :][:sixth]) / 2**20, 1)
            for n in range(6)
        ]
        for name in samples[0]
    }
    print(mib)
    assert {name: sizes for name, sizes in mib.items() if sizes[5] > 1.03 * sizes[3] + 0.5} == {}
