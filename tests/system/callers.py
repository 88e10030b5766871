"""Concurrent callers who record a history, and go on through any failure."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from harness import Code, eventually
from history import WRITES_PER_MEMBER, History, Screen, Write
from product import OFTEN, Board, follow_all, listed, ms_of, rollup_of, rows

AUTHORS = ["pushed", "pulled", "wavering"]
PASSING = {
    Code.UNAVAILABLE,
    Code.UNKNOWN,
    Code.DEADLINE_EXCEEDED,
    Code.CANCELLED,
    Code.RESOURCE_EXHAUSTED,
}
WROTE_NOTHING = {Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED, Code.FAILED_PRECONDITION}


def wrote_nothing(error):
    from_server = "grpc-status-details-bin" in dict(error.trailing_metadata() or ())
    return from_server and error.code() in WROTE_NOTHING


def post_of(item):
    return item.post.author_id, int(item.post.body)


def patiently(call, seconds=60):
    """Recovery needs no operator, so before long it must succeed."""

    def attempt():
        try:
            return [call()]
        except grpc.RpcError as error:
            attempt.error = error
            assert error.code() in PASSING, error

    try:
        return eventually(attempt, seconds)[0]
    except AssertionError as failure:
        raise AssertionError(f"no recovery: {attempt.error}") from failure


class Callers:
    def __init__(self, rankings, schedulers, feeds, seed):
        self.replicas = {"ranking": rankings, "scheduler": schedulers, "feed": feeds}
        self.history, self.rng, self.answers = History(), random.Random(seed), 0
        ranking, scheduler, feed = rankings[0], schedulers[0], feeds[0]
        Board(ranking, scheduler, "ADD", id="live", mode="MODE_LIVE")
        source = Board(ranking, scheduler, "ADD", id="snapshot", refresh_interval=OFTEN)
        Board(ranking, scheduler, id="rollup", rollup=rollup_of(source), refresh_interval=OFTEN)
        self.event = Board(ranking, scheduler, "ADD", id="event:0").id
        self.boards, self.recent = ["live", "snapshot", self.event], {}
        follow_all(feed, [(reader, a) for reader in ("reader", "poller") for a in AUTHORS])
        follow_all(feed, [("fan", "pulled")])
        self.token = feed.PollFeed(user_id="poller").newer_token

    def call(self, service, method, **fields):
        reply = getattr(self.rng.choice(self.replicas[service]), method)(**{"timeout": 3} | fields)
        self.answers += 1
        return reply

    def write(self, record, service, method, **fields):
        """Retried with the same request id, on any replica, and now and then given up."""
        unanswered = False
        for _ in range(self.rng.choice([1, 20, 20])):
            try:
                self.call(service, method, **fields)
                record.acknowledged = time.time()
                return
            except grpc.RpcError as error:
                closed = error.code() == Code.FAILED_PRECONDITION and "final" in error.details()
                assert closed or error.code() in PASSING or self.may_be_lost(error), error
                unanswered |= not wrote_nothing(error)
                if closed:
                    break
                time.sleep(0.05)
        record.refused = not unanswered

    def may_be_lost(self, error):
        return error.code() == Code.NOT_FOUND and self.history.failovers

    def submit(self, n, board):
        board, member = (
            board or self.event,
            f"{threading.get_ident()}:{n // (10 * WRITES_PER_MEMBER)}:{n % 10}",
        )
        writes = self.history.scores[board, member]
        writes.append(Write(time.time()))
        self.recent[board] = member
        fields = dict(
            board_id=board, member_id=member, score=4 ** (len(writes) - 1), request_id=str(n)
        )
        self.write(writes[-1], "ranking", "SubmitScore", **fields)

    def look(self, n):
        """A rollup of one board is held to that board's writes."""
        board = ["live", "snapshot", "rollup"][n % 3]
        source = board.replace("rollup", "snapshot")
        viewer, began = self.recent.get(source, "nobody"), time.time()
        try:
            reply = self.call("ranking", "GetAround", board_id=board, member_id=viewer)
            as_of = began if board == "live" else ms_of(reply.view.as_of_time) / 1000
            seen = as_of, reply.view.total, rows(reply.entries)
        except grpc.RpcError as error:
            if error.code() != Code.NOT_FOUND:
                raise
            seen = 0, 0, []
        self.history.screens.append(Screen(source, viewer, began, time.time(), *seen))

    def finalize(self, board):
        began = time.time()
        checksum = patiently(
            lambda: self.call("scheduler", "FinalizePeriod", board_id=board, force=True, timeout=10)
        ).checksum
        self.history.finals[board].append((began, time.time(), checksum))

    def end_event(self, n):
        """While it is being written to."""
        time.sleep(1)
        board = dict(id=f"event:{n + 1}", operation="OPERATION_ADD", mode=1 + n % 2)
        self.call("ranking", "CreateBoard", board=board)
        time.sleep(0.2)
        self.finalize(self.event)
        self.event = board["id"]
        self.boards.append(self.event)

    def publish(self, n):
        post = AUTHORS[n % 3], n // 3
        self.history.posts[post] = Write(time.time())
        fields = dict(author_id=post[0], body=b"%d" % post[1], request_id=str(n))
        self.write(self.history.posts[post], "feed", "Publish", **fields)

    def waver(self, n):
        """Takes an author back and forth over the threshold, and a reader with it."""
        self.call("feed", ["Follow", "Unfollow"][n % 2], user_id="fickle", target_id="wavering")
        self.call("feed", "GetFeed", user_id="fickle")

    def read_feed(self, n):
        began = time.time()
        settled = 0 if self.call("feed", "GetDeliveryStatus").pending_posts else began
        page = self.call("feed", "GetFeed", user_id="reader", page_size=30)
        self.history.pages.append((AUTHORS, settled, [post_of(item) for item in page.items], False))

    def poll(self, n=0):
        reply = self.call(
            "feed", "PollFeed", user_id="poller", newer_token=self.token, page_size=200
        )
        self.history.polled.update(map(post_of, reply.items))
        self.token = reply.newer_token
        return reply.more

    def _repeat(self, stop, step, *arguments):
        for n in itertools.takewhile(lambda _: not stop.wait(0.02), itertools.count()):
            try:
                step(n, *arguments)
            except grpc.RpcError as error:
                assert error.code() in PASSING, error

    @contextmanager
    def running(self):
        steps = [(self.submit, board) for board in ("live", "snapshot", "snapshot", None)]
        steps += [
            (step,)
            for step in (
                self.look,
                self.end_event,
                self.publish,
                self.waver,
                self.read_feed,
                self.poll,
            )
        ]
        stop = threading.Event()
        with ThreadPoolExecutor(len(steps)) as pool:
            callers = [pool.submit(self._repeat, stop, *step) for step in steps]
            try:
                yield lambda: any(caller.done() for caller in callers)
            finally:
                stop.set()
        for caller in callers:
            caller.result()

    def conclude(self, seconds=60):
        """Reads everything, once the faults are over."""
        feed, ranking = self.replicas["feed"][0], self.replicas["ranking"][0]
        for board in [*self.boards, "rollup"]:
            if board in self.history.finals:
                self.finalize(board)
            patiently(
                lambda: self.call(
                    "scheduler", "BuildSnapshot", board_id=board, timeout=seconds / 2
                ),
                seconds,
            )
            entries = patiently(
                lambda: listed(ranking.ListEntries, "entries", 1000, board_id=board)
            )
            if board == "rollup":
                assert rows(entries) == self.history.standings["snapshot"], "the rollup differs"
            else:
                self.history.standings[board] = rows(entries)
        eventually(lambda: not patiently(feed.GetDeliveryStatus).pending_posts, seconds)
        patiently(lambda: feed.Follow(user_id="fickle", target_id="wavering"))
        for reader, authors in [("reader", AUTHORS), ("fickle", ["wavering"])]:
            items = patiently(lambda: listed(feed.GetFeed, "items", 200, user_id=reader))
            self.history.pages.append(
                (authors, time.time(), [post_of(item) for item in items], True)
            )
        eventually(lambda: not patiently(self.poll))
        return self.history
