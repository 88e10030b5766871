"""The screen rule and the final rule, against a brute-force model."""

import hashlib
import itertools
import random
import struct

import pytest
from harness import Code, refused
from product import DAILY, WEEKLY, Board, at, ms_at, ms_of, rollup_of, unique

EDGES = [
    2**63 - 1,
    -(2**63),
    2**53 + 1,
    2**32,
    2**32 - 1,
    2**31,
    2**31 - 1,
    -(2**31) - 1,
]
MEMBERS = [*"abcdefgh", "aa", "민수", "{x}", "z" * 128]
MONDAY, DAY = ms_at("2022-08-15T00:00Z"), 86_400_000


class Ranking:
    """One period of a board. Rows are (score, subscore, time) by member."""

    def __init__(self, board, day, ties, signs, live):
        self.board, self.at, self.ties, self.signs = board, at(MONDAY + day * DAY), ties, signs
        self.live, self.snapshot = live, {}

    def merit(self, row):
        return row[0] * self.signs[0], row[1] * self.signs[1]

    def shown(self):
        return {m: row for m, row in self.rows().items() if m not in self.hidden()}

    def numbered(self, rows):
        order = sorted(rows, key=lambda m: (self.merit(rows[m]), rows[m][2], m.encode()))
        merits = [self.merit(rows[m]) for m in order]
        rank = {
            "ORDINAL": lambda i: i + 1,
            "COMPETITION": lambda i: merits.index(merits[i]) + 1,
            "DENSE": lambda i: len(set(merits[: i + 1])),
        }[self.ties]
        return [(rank(i), member, *rows[member]) for i, member in enumerate(order)]

    def screen(self, named):
        if self.live:
            return self.numbered(self.shown())
        others = {m: row for m, row in self.snapshot.items() if m not in named}
        return self.numbered(others | {m: row for m, row in self.shown().items() if m in named})

    def own(self, member, named=()):
        if member in self.hidden() and member in self.rows():
            return [(0, member, *self.rows()[member])]
        return only(self.screen([member, *named]), [member])

    def build(self):
        self.board.build(at=self.at)
        self.snapshot = self.shown()


class Stored(Ranking):
    def __init__(self, board, day, ties, signs, live, bans, requests):
        super().__init__(board, day, ties, signs, live)
        self.day, self.bans, self.requests, self.scores, self.metadata = day, bans, requests, {}, {}

    def rows(self):
        return self.scores

    def hidden(self):
        return self.bans

    def write(self, member, operation, score, subscore, time, request_id, metadata):
        """Returns False if the write is refused."""
        if (member, request_id) in self.requests:
            return True
        old, new = self.scores.get(member), (score, subscore, MONDAY + self.day * DAY + time)
        if old and operation == "ADD":
            new = (old[0] + score, old[1] + subscore, max(old[2], new[2]))
        if not all(-(2**63) <= number < 2**63 for number in new):
            return False
        if request_id:
            self.requests.add((member, request_id))
        if old and (
            (operation == "BEST" and self.merit(new) >= self.merit(old))
            or (operation == "SET" and new[2] < old[2])
        ):
            return True
        self.metadata[member] = metadata or self.metadata.get(member, b"")
        self.scores[member] = old if old and new[:2] == old[:2] else new
        return True


class Rollup(Ranking):
    def __init__(self, board, ties, signs, parts, aggregate, divisor):
        super().__init__(board, 0, ties, signs, live=False)
        self.parts, self.aggregate, self.divisor, self.bans = parts, aggregate, divisor, set()

    def hidden(self):
        return self.bans.union(*(part.bans for part, _ in self.parts))

    def rows(self):
        combined = {}
        for member in MEMBERS:
            found = [(p.scores[member], w) for p, w in self.parts if w and member in p.scores]
            rows = [(score * weight, sub, time) for (score, sub, time), weight in found]
            if rows and self.aggregate == "SUM":
                rows = [(*map(sum, list(zip(*rows))[:2]), max(row[2] for row in rows))]
            if rows:
                score, sub, time = min(rows, key=lambda row: (self.merit(row), row[2]))
                score = abs(score) // self.divisor * (1 if score > 0 else -1)
                combined[member] = (
                    *(max(-(2**63), min(n, 2**63 - 1)) for n in (score, sub)),
                    time,
                )
        return combined


def seen(entries):
    return [(e.rank, e.member_id, e.score, e.subscore, ms_of(e.achieve_time)) for e in entries]


def present(reply, field):
    return seen([getattr(reply, field)] if reply.HasField(field) else [])


def only(screen, named):
    return [row for row in screen if row[1] in named]


def around(rows, member, size):
    position = [row[1] for row in rows].index(member)
    first = max(0, min(position - (size - 1) // 2, len(rows) - size))
    return first, rows[first : first + size]


def random_write(rng, day):
    def number():
        return rng.choice(EDGES) if rng.random() < 0.15 else rng.randrange(-2, 4)

    return (
        rng.choice(MEMBERS),
        rng.choice(["ADD", "BEST", "SET"]),
        number(),
        number() if rng.random() < 0.3 else 0,
        rng.randrange(4),
        rng.choice(["", "", f"r{day}", f"s{day}"]),
        rng.choice([b"", b"", rng.randbytes(3)]),
    )


def submission(model, member, operation, score, subscore, time, request_id, metadata):
    return dict(
        board_id=model.board.id,
        member_id=member,
        operation=f"OPERATION_{operation}",
        score=score,
        subscore=subscore,
        event_time=at(MONDAY + model.day * DAY + time),
        request_id=request_id,
        metadata=metadata,
    )


def check_single_write(model, write):
    member, submit = write[0], model.board.ranking.SubmitScore
    before = model.own(member)
    if not model.write(*write):
        with refused(Code.OUT_OF_RANGE):
            submit(**submission(model, *write))
        return
    reply = submit(**submission(model, *write))
    assert (present(reply, "entry"), present(reply, "previous_entry")) == (
        model.own(member),
        before,
    )
    assert reply.changed == (model.own(member) != before)
    assert reply.view.total == len(model.screen([member]))


def check_batch(model, batch):
    submissions = [submission(model, *write) for write in batch]
    reply = model.board.ranking.BatchSubmitScores(submissions=submissions)
    stored = []
    for write, result in zip(batch, reply.results, strict=True):
        assert result.code == (0 if model.write(*write) else Code.OUT_OF_RANGE.value[0])
        if result.code == 0 and write[0] in model.scores:
            stored.append(((write[0], *model.scores[write[0]]), result.entry))
    rank_of = {row[1:]: row[0] for row in model.screen([write[0] for write in batch])}
    for row, entry in stored:
        assert seen([entry]) == [(rank_of.get(row, 0), *row)]


def check_named(model, named):
    screen = model.screen(named)
    reply = model.board.ranks(*named, at=model.at, with_metadata=True)
    ranked = only(screen, named)
    hidden = [model.own(m)[0] for m in named if m in model.hidden() and m in model.rows()]
    assert (seen(reply.entries), reply.view.total) == (ranked + hidden, len(screen))
    assert list(reply.missing_member_ids) == [m for m in named if m not in model.rows()]
    among = [row[0] for row in model.numbered({row[1]: row[2:] for row in ranked})]
    assert [entry.group_rank for entry in reply.entries] == among + [0] * len(hidden)
    for entry in reply.entries:
        assert (entry.hidden, entry.top_percent) == (
            not entry.rank,
            100 * entry.rank / max(len(screen), 1),
        )
        assert isinstance(model, Rollup) or entry.metadata == model.metadata[entry.member_id]

    scores = [-(2**63), -1, 0, 2, 2**63 - 1]
    counts = model.board.ranking.CountEntries(
        board_id=model.board.id, at=model.at, scores=scores, live_member_ids=named
    ).counts
    assert counts == [sum((r[2] - s) * model.signs[0] <= 0 for r in screen) for s in scores]


def check_pages(model, named, size, group):
    board, viewer = model.board, named[0]
    screen = model.screen(named + group["members"])
    listed = only(screen, group["members"]) if group["id"] else screen
    asked = {"at": model.at, "live_member_ids": named[1:], "group_id": group["id"]}
    entries = board.everything(size, viewer_id=viewer, **asked)
    assert seen(entries) == listed
    among = [row[0] * bool(group["id"]) for row in model.numbered({r[1]: r[2:] for r in listed})]
    assert [entry.group_rank for entry in entries] == among
    own = model.own(viewer, named + group["members"])
    assert present(board.page(viewer_id=viewer, **asked), "viewer_entry") == own
    if not only(listed, [viewer]):
        with refused(Code.NOT_FOUND, "member_id"):
            board.around(viewer, size, **asked)
        return
    first, expected = around(listed, viewer, size)
    window = board.around(viewer, size, **asked)
    assert seen(window.entries) == expected
    if first > 0:
        above = board.page(page_token=window.previous_page_token, viewer_id=viewer, **asked)
        assert seen(above.entries) == listed[:first]


def check_reads(model, rng, group):
    named = rng.sample(MEMBERS, rng.randint(1, 6))
    check_named(model, named)
    check_pages(model, named, rng.randint(1, 7), rng.choice([group, {"id": "", "members": []}]))
    low, high = sorted(rng.choices(range(1, 9), k=2))
    exported = model.board.exported(at=model.at, from_rank=low, to_rank=high)
    assert seen(exported) == [row for row in model.screen([]) if low <= row[0] <= high]


def moderate(rng, models):
    """It brings snapshots forward, so all are built, to know what they hold."""
    model, member = rng.choice(models), rng.choice(MEMBERS)
    if isinstance(model, Stored) and rng.random() < 0.5:
        assert model.board.remove(member, at=model.at) == bool(model.scores.pop(member, None))
        model.metadata.pop(member, None)
    else:
        member = rng.choice([member, *sorted(model.bans)])
        (model.board.unhide if member in model.bans else model.board.hide)(member)
        model.bans.symmetric_difference_update([member])
    own = seen(model.board.ranks(member, at=model.at).entries)
    assert [(r[0] > 0, *r[1:]) for r in own] == [(r[0] > 0, *r[1:]) for r in model.own(member)]
    for each in models:
        each.build()


def new_models(stack, mode, ties, signs, aggregate):
    orders = ["ORDER_ASCENDING" if sign > 0 else "ORDER_DESCENDING" for sign in signs]
    common = {"order": orders[0], "subscore_order": orders[1], "ties": f"TIES_{ties}"}
    servers = stack.ranking, stack.scheduler
    daily = Board(*servers, mode=mode, **DAILY, **common)
    plain = Board(*servers, mode=mode, end_time=at(MONDAY + 7 * DAY), **common)
    live, bans, requests = mode == "MODE_LIVE", set(), set()
    days = [Stored(daily, day, ties, signs, live, bans, requests) for day in range(3)]
    whole = Stored(plain, 0, ties, signs, live, set(), set())
    boosts = [{"at": days[1].at, "weight": 3}, {"at": days[2].at, "weight": 0}]
    sources = rollup_of(
        (daily, {"boosts": boosts}), (plain, {"weight": -2}), aggregate=aggregate, divisor=2
    )
    parts = [*zip(days, [1, 3, 0]), (whole, -2)]
    week = Rollup(
        Board(*servers, rollup=sources, **WEEKLY, **common), ties, signs, parts, aggregate, 2
    )
    return [*days, whole, week]


@pytest.mark.parametrize("signs", [(-1, -1), (1, 1), (1, -1), (-1, 1)], ids=str)
@pytest.mark.parametrize("ties", ["ORDINAL", "COMPETITION", "DENSE"])
def test_every_reply_ranks_one_list(stack, mode, ties, signs):
    rng = random.Random(f"{mode}{ties}{signs}")
    models = new_models(
        stack, mode, ties, signs, "BEST" if (signs[1] > 0) == (ties == "ORDINAL") else "SUM"
    )
    group = {"id": unique("group"), "members": rng.sample(MEMBERS, 7)}
    stack.ranking.UpdateGroup(group_id=group["id"], add_member_ids=group["members"])
    for step, replica in zip(range(24), itertools.cycle(stack.rankings)):
        model = rng.choice(models[:-1])
        batch = [random_write(rng, model.day) for _ in range(rng.randrange(12))]
        if rng.random() < 0.5:
            check_batch(model, batch)
        else:
            for write in batch:
                check_single_write(model, write)
        if step % 8 == 5:
            moderate(rng, models)
        for each in (model, models[-1]):
            if rng.random() < 0.25:
                each.build()
            each.board.ranking = replica
            check_reads(each, rng, group)

    for model in models[::-1]:
        final = model.board.finalize(at=model.at)
        model.live = True
        numbers = b"".join(struct.pack(">qqq", row[0], *row[2:4]) for row in model.screen([]))
        assert final.checksum == hashlib.sha256(numbers).hexdigest()
        check_reads(model, rng, group)
