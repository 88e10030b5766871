"""Callers who keep using all three services while something is done to them."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness import eventually
from product import OFTEN, Board, follow_all, newest_first, settle, whole_feed

MEMBERS = [f"m{n}" for n in range(2000)]
READERS = MEMBERS[:12]


class Traffic:
    """No call may fail, and every write must count once."""

    def __init__(self, ranking, scheduler, feed):
        self.feed = feed
        self.boards = [
            Board(ranking, scheduler, "ADD", mode=mode, refresh_interval=OFTEN) for mode in (1, 2)
        ]
        for board in self.boards:
            board.build(dict.fromkeys(MEMBERS, 1))
        follow_all(feed, [(reader, "pulled") for reader in READERS] + [("m0", "pushed")])
        self.scores, self.posts, self.rounds = Counter(MEMBERS), [], Counter()

    def _submit(self, n):
        member = MEMBERS[n * 7 % 50]
        self.scores[member] += 1
        for board in self.boards:
            reply = board.submit(member, 1, request_id=str(n))
            assert reply.entry.score == self.scores[member]

    def _read(self, n):
        for board in self.boards:
            assert len(board.around(MEMBERS[n % len(MEMBERS)]).entries) == 11
            assert n % 20 or len(board.ranks(*MEMBERS).entries) == len(MEMBERS)

    def _build(self, n):
        assert self.boards[1].build(full=n % 3 == 0).total == len(MEMBERS)

    def _post(self, n):
        self.feed.Publish(
            author_id=("pushed", "pulled")[n % 2], body=str(n).encode(), request_id=str(n)
        )
        self.posts.append(n)
        self.feed.Follow(user_id=f"fan{n}", target_id="pulled")
        assert self.feed.GetFollowingRanking(user_id="m0", board_id=self.boards[1].id).entries
        assert self.feed.GetFeed(user_id="m0").items or n == 0

    def _repeat(self, step, stop):
        for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            step(n)
            self.rounds[step] += 1

    def wait_for_more(self):
        before = self.rounds.copy()
        failed = lambda: any(caller.done() for caller in self.callers)  # noqa: E731
        eventually(lambda: failed() or len(self.rounds - before) == len(self.callers))

    @contextmanager
    def running(self):
        stop, steps = threading.Event(), (self._submit, self._read, self._build, self._post)
        with ThreadPoolExecutor(len(steps)) as pool:
            self.callers = [pool.submit(self._repeat, step, stop) for step in steps]
            try:
                self.wait_for_more()
                yield
                self.wait_for_more()
            finally:
                stop.set()
        for caller in self.callers:
            caller.result()
        self.check()

    def check(self):
        for board in self.boards:
            board.build()
            assert {entry.member_id: entry.score for entry in board.everything()} == self.scores
        settle(self.feed)
        assert whole_feed(self.feed, "m0") == newest_first(self.posts)
        assert self.feed.GetUser(user_id="pulled").follower_count == len(READERS + self.posts)
