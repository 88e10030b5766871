"""Boards and feeds in the words that the tests use."""

import itertools
from datetime import datetime

from harness import eventually

DAILY = {"period": "PERIOD_DAY", "time_zone": "UTC"}
WEEKLY = {"period": "PERIOD_WEEK", "time_zone": "UTC"}
NEVER = {"seconds": 86400}
OFTEN = {"nanos": 100_000_000}
_numbers = itertools.count()


def unique(name):
    return f"{name}-{next(_numbers)}"


def at(ms):
    return {"seconds": ms // 1000, "nanos": ms % 1000 * 1_000_000}


def ms_at(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


def on(text):
    return at(ms_at(text))


def ms_of(time):
    return time.seconds * 1000 + time.nanos // 1_000_000


def rows(entries):
    return [(entry.rank, entry.member_id, entry.score) for entry in entries]


def ranks(entries):
    return [entry.rank for entry in entries]


class Board:
    """Unless told otherwise, it gets a snapshot only when the test asks."""

    def __init__(self, ranking, scheduler, operation="SET", id=None, **fields):
        self.ranking, self.scheduler = ranking, scheduler
        self.id = id or unique("board")
        definition = {"id": self.id, "mode": "MODE_SNAPSHOT", "refresh_interval": NEVER}
        if "rollup" not in fields:
            definition["operation"] = f"OPERATION_{operation}"
        ranking.CreateBoard(board=definition | fields)

    def update(self, **fields):
        board, mask = {"id": self.id} | fields, {"paths": list(fields)}
        return self.ranking.UpdateBoard(board=board, update_mask=mask).board

    def delete(self):
        self.ranking.DeleteBoard(board_id=self.id)

    def finalize(self, **fields):
        return self.scheduler.FinalizePeriod(board_id=self.id, **fields)

    def amend(self, *members, **fields):
        return self.scheduler.AmendFinal(board_id=self.id, disqualify_member_ids=members, **fields)

    def finals(self):
        return list(self.scheduler.ListFinals(board_id=self.id).finals)

    def periods(self):
        return list(self.ranking.ListPeriods(board_id=self.id, page_size=1000).periods)

    def hide(self, member):
        self.ranking.HideMember(board_ids=[self.id], member_id=member)

    def unhide(self, member):
        self.ranking.UnhideMember(board_ids=[self.id], member_id=member)

    def remove(self, member, **fields):
        return self.ranking.RemoveEntry(board_id=self.id, member_id=member, **fields).removed

    def export(self, **fields):
        return self.ranking.stream("ExportEntries", board_id=self.id, **fields)

    def exported(self, **fields):
        return [entry for message in self.export(**fields) for entry in message.entries]

    def submit(self, member, score, **fields):
        return self.ranking.SubmitScore(board_id=self.id, member_id=member, score=score, **fields)

    def load(self, scores, **fields):
        submissions = [
            dict(board_id=self.id, member_id=m, score=s, **fields) for m, s in scores.items()
        ]
        for first in range(0, len(submissions), 1000):
            batch = submissions[first : first + 1000]
            reply = self.ranking.BatchSubmitScores(submissions=batch, skip_ranks=True)
            assert [result.code for result in reply.results] == [0] * len(batch)

    def build(self, scores=None, **fields):
        self.load(scores or {})
        return self.scheduler.BuildSnapshot(board_id=self.id, **fields).view

    def snapshot(self):
        token = ""
        while True:
            page = self.scheduler.ListSnapshots(page_size=1000, page_token=token)
            found = [snapshot for snapshot in page.snapshots if snapshot.board_id == self.id]
            token = page.next_page_token
            if found or not token:
                return found[0]

    def around(self, member, size=0, **fields):
        return self.ranking.GetAround(board_id=self.id, member_id=member, size=size, **fields)

    def ranks(self, *members, **fields):
        return self.ranking.GetRanks(board_id=self.id, member_ids=members, **fields)

    def page(self, **fields):
        return self.ranking.ListEntries(board_id=self.id, **fields)

    def score(self, member):
        return self.ranks(member).entries[0].score

    def everything(self, page_size=1000, **fields):
        page = self.page(page_size=page_size, **fields)
        entries = list(page.entries)
        while page.next_page_token:
            page = self.page(page_size=page_size, page_token=page.next_page_token, **fields)
            entries += page.entries
        return entries


def rollup_of(*sources, aggregate="SUM", divisor=0):
    """Each source is a board, or a board and its terms."""
    pairs = [source if isinstance(source, tuple) else (source, {}) for source in sources]
    terms = [{"board_id": board.id} | terms for board, terms in pairs]
    return {"aggregate": f"AGGREGATE_{aggregate}", "divisor": divisor, "sources": terms}


def stored_bases(store):
    """The ids of the bases that have a chunk, a delta or a ledger entry."""
    chunks = {key.partition(b"{")[2].split(b".")[0] for key in store.keys("*}chunk")}
    deltas = {key.partition(b"}")[2].split(b".")[0] for key in store.keys("*}[0-9]*.[0-9]*")}
    entries = {base for key in store.keys("*}ledger") for base in store.client.hkeys(key)}
    return chunks | deltas | entries


def follow_all(feed, pairs):
    follows = [{"user_id": user, "target_id": target} for user, target in pairs]
    for first in range(0, len(follows), 1000):
        results = feed.BatchFollow(follows=follows[first : first + 1000]).results
        assert {result.code for result in results} == {0}


def post(feed, author, *bodies):
    return [feed.Publish(author_id=author, body=str(body).encode()) for body in bodies]


def settle(feed):
    eventually(lambda: feed.GetDeliveryStatus().pending_posts == 0, seconds=120)


def bodies(page):
    return [item.post.body.decode() for item in page.items]


def whole_feed(feed, user, page_size=200):
    items = listed(feed.GetFeed, "items", page_size, user_id=user)
    return [item.post.body.decode() for item in items]


def newest_first(*posted):
    return [str(body) for group in posted for body in group][::-1]


def give_fans(feed, author, count=3):
    fans = [unique("fan") for _ in range(count)]
    follow_all(feed, [(fan, author) for fan in fans])
    return fans


def start_reading(feed, reader, *authors):
    follow_all(feed, [(reader, author) for author in authors])
    return whole_feed(feed, reader)


def listed(method, field, page_size, **fields):
    """Also checks that every page but the last is full, and that the last is not empty."""
    page = method(page_size=page_size, **fields)
    found = list(getattr(page, field))
    while page.next_page_token:
        assert page_size in (0, len(getattr(page, field)))
        page = method(page_size=page_size, page_token=page.next_page_token, **fields)
        assert getattr(page, field)
        found += getattr(page, field)
    return found
