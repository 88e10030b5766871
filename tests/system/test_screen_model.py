"""The screen rule, against a brute-force model."""

import itertools

import grpc
from harness import Code, refused
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from product import Board, at, ms_of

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
members = st.sampled_from([*"abcdefgh", "aa", "민수", "{x}", "z" * 128])
numbers = st.integers(-2, 3) | st.sampled_from(EDGES)
writes = st.tuples(
    members,
    st.sampled_from(["ADD", "BEST", "SET"]),
    numbers,
    st.just(0) | numbers,
    st.integers(-1, 3),
    st.sampled_from(["", "", "r1", "r2"]),
)
steps = st.tuples(
    st.lists(writes, max_size=10),
    st.sampled_from(["one by one", "batch", "batch, then build"]),
    st.lists(members, min_size=1, max_size=6),
    st.integers(1, 7),
)


class Model:
    """Rows are (score, subscore, time) by member."""

    def __init__(self, signs):
        self.signs = signs
        self.live, self.snapshot, self.requests = {}, {}, set()

    def merit(self, row):
        return row[0] * self.signs[0], row[1] * self.signs[1]

    def write(self, member, operation, score, subscore, time, request_id):
        """Returns False if the write is refused."""
        if (member, request_id) in self.requests:
            return True
        old, new = self.live.get(member), (score, subscore, time)
        if old and operation == "ADD":
            new = (old[0] + score, old[1] + subscore, max(old[2], time))
        if not all(-(2**63) <= number < 2**63 for number in new):
            return False
        if request_id:
            self.requests.add((member, request_id))
        if not old or not (
            new[:2] == old[:2]
            or (operation == "BEST" and self.merit(new) > self.merit(old))
            or (operation == "SET" and time < old[2])
        ):
            self.live[member] = new
        return True

    def screen(self, named):
        rows = self.snapshot | {m: self.live[m] for m in named if m in self.live}
        order = sorted(rows, key=lambda m: (self.merit(rows[m]), rows[m][2], m.encode()))
        return [(rank, member, *rows[member]) for rank, member in enumerate(order, 1)]


def seen(entries):
    return [(e.rank, e.member_id, e.score, e.subscore, ms_of(e.achieve_time)) for e in entries]


def only(screen, named):
    return [row for row in screen if row[1] in named]


def submission(board, member, operation, score, subscore, time, request_id):
    return dict(
        board_id=board.id,
        member_id=member,
        operation=f"OPERATION_{operation}",
        score=score,
        subscore=subscore,
        event_time=at(time),
        request_id=request_id,
    )


def check_single_write(board, model, write):
    member = write[0]
    before = only(model.screen([member]), [member])
    if not model.write(*write):
        with refused(Code.OUT_OF_RANGE):
            board.ranking.SubmitScore(**submission(board, *write))
        return
    reply = board.ranking.SubmitScore(**submission(board, *write))
    screen = model.screen([member])
    assert seen([reply.entry]) == only(screen, [member])
    assert seen([reply.previous_entry] if reply.HasField("previous_entry") else []) == before
    assert (reply.changed, reply.view.total) == (only(screen, [member]) != before, len(screen))


def check_batch(board, model, batch):
    reply = board.ranking.BatchSubmitScores(submissions=[submission(board, *w) for w in batch])
    stored = []
    for write, result in zip(batch, reply.results, strict=True):
        assert result.code == (0 if model.write(*write) else grpc.StatusCode.OUT_OF_RANGE.value[0])
        if result.code == 0:
            stored.append(((write[0], *model.live[write[0]]), result.entry))
    rank_of = {row[1:]: row[0] for row in model.screen([write[0] for write in batch])}
    for row, entry in stored:
        assert seen([entry]) == [(rank_of.get(row, 0), *row)]


def check_reads(board, model, named, size):
    viewer, screen = named[0], model.screen(named)
    reply = board.ranks(*named)
    assert (seen(reply.entries), reply.view.total) == (only(screen, named), len(screen))
    assert set(reply.missing_member_ids) == set(named) - set(model.live)

    names = {"viewer_id": viewer, "live_member_ids": named[1:]}
    assert seen(board.everything(size, **names)) == screen
    if viewer not in model.live:
        return
    assert seen([board.page(**names).viewer_entry]) == only(screen, [viewer])
    position = only(screen, [viewer])[0][0] - 1
    first = max(0, min(position - (size - 1) // 2, len(screen) - size))
    window = board.around(viewer, size, live_member_ids=named[1:])
    assert seen(window.entries) == screen[first : first + size]
    if first > 0:
        above = board.page(page_token=window.previous_page_token, **names)
        assert seen(above.entries) == screen[:first]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.tuples(st.booleans(), st.booleans()), st.lists(steps, min_size=4, max_size=12))
def test_every_reply_ranks_one_list(stack, ascending, history):
    orders = ["ORDER_ASCENDING" if up else "ORDER_DESCENDING" for up in ascending]
    board = Board(stack.ranking, stack.scheduler, order=orders[0], subscore_order=orders[1])
    model = Model([1 if up else -1 for up in ascending])
    replicas = itertools.cycle(stack.rankings)
    for batch, manner, named, size in history:
        if manner == "one by one":
            for write in batch:
                check_single_write(board, model, write)
        else:
            check_batch(board, model, batch)
        if manner.endswith("build"):
            board.build()
            model.snapshot = dict(model.live)
        board.ranking = next(replicas)
        check_reads(board, model, named, size)
