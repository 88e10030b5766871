"""The screen rule, on examples: live rows in a snapshot that is not refreshed meanwhile."""

import pytest
from harness import Code, command_line, refused
from product import Board, rows


@pytest.fixture
def neighbours(board):
    leaders = {f"leader{i}": 41_000 + i for i in range(18)}
    board.build(leaders | {"민수": 30_100, "지수": 30_000, "현우": 29_900, "me": 100})
    return board


def test_a_new_score_lands_between_its_neighbours(neighbours):
    assert neighbours.submit("me", 30_050).entry.rank == 20
    expected = [(19, "민수", 30_100), (20, "me", 30_050), (21, "지수", 30_000)]
    assert rows(neighbours.around("me", 3).entries) == expected


def test_a_new_score_pushes_others_down(neighbours):
    neighbours.submit("me", 31_200)
    assert rows(neighbours.around("me", 3).entries)[1:] == [(19, "me", 31_200), (20, "민수", 30_100)]


def test_a_newcomer_lands_in_a_gap(board):
    board.build({f"h{i}": 50_000 + i for i in range(7)} | {f"l{i}": 30_000 + i for i in range(12)})
    reply = board.submit("new", 45_000)
    assert (reply.entry.rank, reply.view.total, reply.entry.top_percent) == (8, 20, 40)
    assert not reply.HasField("previous_entry")


def test_a_falling_member_appears_once(board):
    board.build({"a": 50, "b": 40, "c": 30})
    reply = board.submit("a", 10)
    assert rows([reply.previous_entry, reply.entry]) == [(1, "a", 50), (3, "a", 10)]
    around = board.around("a")
    assert rows(around.entries) == [(1, "b", 40), (2, "c", 30), (3, "a", 10)]
    assert around.view.total == 3
    assert rows(board.around("b").entries) == [(1, "a", 50), (2, "b", 40), (3, "c", 30)]
    assert rows(board.around("b", live_member_ids=["a"]).entries) == rows(around.entries)


def test_named_members_are_spliced_together(board):
    board.build({"a": 200, "b": 150, "c": 50, "d": 10})
    board.submit("d", 100)
    board.submit("a", 99)
    assert rows(board.ranks("a", "d").entries) == [(2, "d", 100), (3, "a", 99)]


def test_a_board_without_a_snapshot_reads_as_empty(board):
    reply = board.submit("a", 5)
    assert (reply.entry.rank, reply.view.total, reply.view.version) == (1, 1, 0)
    assert rows(board.around("a").entries) == [(1, "a", 5)]
    assert rows(board.page().entries) == []
    with refused(Code.NOT_FOUND, "member_id", "MEMBER_NOT_RANKED"):
        board.around("b")


def test_a_million_way_tie_costs_no_more_than_distinct_scores(lab, store):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking)
    # A tenth of that under the sanitizers, where importing it takes a minute.
    costs, size = [], 100_000 if ranking.is_sanitized() else 1_000_000
    for score_of in (lambda n: n, lambda n: 0):
        board = Board(ranking, scheduler)
        text = "member,score\n" + "".join(f"p{n},{score_of(n)}\n" for n in range(size))
        done = command_line(
            "import", "scores", board.id, "-", stdin=text, ranking=ranking, scheduler=scheduler
        )
        assert (done.returncode, done.stderr) == (0, "")
        before = store.calls("getrange"), store.client.info()["total_net_output_bytes"]
        for member in (f"p{n}" for n in range(7, size, size // 100)):
            reply = board.around(member)
            assert reply.view.total == size and len(reply.entries) == 11
            assert member in [entry.member_id for entry in reply.entries]
        after = store.calls("getrange"), store.client.info()["total_net_output_bytes"]
        costs.append([a - b for a, b in zip(after, before)])
    (distinct_reads, distinct_bytes), (tied_reads, tied_bytes) = costs
    assert 100 < tied_reads <= 1.2 * distinct_reads
    assert tied_bytes <= 1.2 * distinct_bytes
