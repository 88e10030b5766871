"""Writes: the operations, exact int64, first-to-reach order and request ids."""

import time

import pytest
from harness import Code, concurrently, refused
from product import at, ms_of, rows

MAX, MIN = 2**63 - 1, -(2**63)


@pytest.fixture
def new_board(either_board):
    """Every test of a board here runs in both modes."""
    return either_board


@pytest.mark.parametrize("operation, again", [("BEST", 10), ("ADD", 0), ("SET", 10)])
def test_the_first_to_reach_a_score_stays_ahead(new_board, operation, again):
    board = new_board(operation)
    board.submit("z", 10, event_time=at(1000))
    board.submit("a", 10, event_time=at(2000))
    assert not board.submit("z", again).changed
    board.build()
    assert rows(board.page().entries) == [(1, "z", 10), (2, "a", 10)]


def test_subscores_order_equal_scores(new_board):
    board = new_board(subscore_order="ORDER_ASCENDING")
    for member, score, subscore in [("a", 100, 45), ("b", 100, 30), ("c", 90, 10)]:
        board.submit(member, score, subscore=subscore)
    assert [entry.member_id for entry in board.ranks("a", "b", "c").entries] == ["b", "a", "c"]


def test_best_compares_the_pair(new_board):
    board = new_board("BEST")
    board.submit("a", 100, subscore=1)
    reply = board.submit("a", 50, subscore=9)
    assert (reply.entry.score, reply.entry.subscore, reply.changed) == (100, 1, False)
    assert board.build().total == 1


@pytest.mark.parametrize("order", ["ORDER_DESCENDING", "ORDER_ASCENDING"])
def test_scores_are_exact_over_all_of_int64(new_board, order):
    board = new_board("ADD", order=order)
    scores = [MAX, 2**53 + 1, 2**53, 2**31, 0, -1, -(2**31) - 1, MIN]
    board.build({str(score): score for score in scores})
    expected = sorted(scores, reverse=order == "ORDER_DESCENDING")
    assert [entry.score for entry in board.page().entries] == expected
    for edge, step in ((MAX, 1), (MIN, -1)):
        with refused(Code.OUT_OF_RANGE, "score", "SCORE_OVERFLOW"):
            board.submit(str(edge), step)
        assert board.score(str(edge)) == edge
    assert board.submit(str(MAX), MIN).entry.score == -1


def test_zero_is_a_score(board):
    for score in (5, 0, 7):
        board.submit("a", score)
        board.build()
        assert rows(board.page().entries) == [(1, "a", score)]


def test_a_backfill_does_not_overwrite_a_newer_score(board):
    board.submit("a", 5, event_time=at(2000))
    assert not board.submit("a", 9, event_time=at(1999)).changed
    assert board.submit("a", 9, event_time=at(2000)).changed


def test_an_add_never_moves_the_time_back(new_board):
    board = new_board("ADD")
    board.submit("a", 5, event_time=at(2000))
    entry = board.submit("a", 1, event_time=at(-1)).entry
    assert (entry.score, ms_of(entry.achieve_time)) == (6, 2000)


def test_a_request_id_applies_once_on_each_board(stack, new_board):
    board, other = new_board("ADD"), new_board("ADD")

    def add(i, **fields):
        return stack.rankings[i % 2].SubmitScore(
            board_id=board.id, member_id="a", score=1, **fields
        )

    replies = concurrently(lambda i: add(i, request_id="once"), range(50), threads=50)
    assert [reply.entry.score for reply in replies] == [1] * 50
    assert sum(reply.changed for reply in replies) == 1
    replies = concurrently(add, range(1000))
    assert sorted(reply.entry.score for reply in replies) == list(range(2, 1002))
    assert other.submit("a", 1, request_id="once").changed
    assert board.submit("b", 1, request_id="once").changed


def test_request_ids_last_ten_minutes(stack, board):
    before = set(stack.redis.keys("*[0-9]}r*"))
    board.submit("a", 1, request_id="how long")
    (key,) = set(stack.redis.keys("*[0-9]}r*")) - before
    assert 590 < stack.redis.client.ttl(key) <= 600


def test_a_refused_write_leaves_its_request_id_unused(new_board):
    board = new_board("ADD")
    board.submit("a", MAX, request_id="first")
    assert not board.submit("a", MAX, request_id="first").changed
    with refused(Code.OUT_OF_RANGE):
        board.submit("a", 1, request_id="second")
    assert board.submit("a", -1, request_id="second").changed


def test_ids_never_collide(new_board):
    first, second = new_board(id="a:b"), new_board(id="a")
    first.build({"c": 1})
    second.build({"b:c": 2})
    assert rows(first.page().entries) + rows(second.page().entries) == [(1, "c", 1), (1, "b:c", 2)]
    assert first.submit("x", 1, request_id="yz").changed
    assert first.submit("xy", 1, request_id="z").changed
    first.delete()
    second.delete()


@pytest.mark.parametrize("id", ["{x}", "}{", "*", "%s%n", "007", "é" * 64, "'\"\\ ]]"])
def test_odd_ids_are_ordinary(new_board, id):
    board = new_board(id=id)
    board.submit(id, 3, request_id=id)
    board.build({"7": 1})
    assert rows(board.around(id).entries) == [(1, id, 3), (2, "7", 1)]
    board.delete()


@pytest.mark.parametrize("id", ["", "a\0b", "a\n", "\x85", "x" * 129])
def test_bad_ids_are_refused(board, id):
    with refused(Code.INVALID_ARGUMENT, "member_id", "INVALID_ARGUMENT"):
        board.submit(id, 1)
    with refused(Code.INVALID_ARGUMENT, "member_ids[1]"):
        board.ranks("a", id)
    with refused(Code.INVALID_ARGUMENT, "board_id"):
        board.ranking.GetBoard(board_id=id)
    assert board.build().total == 0


def test_broken_utf8_is_refused(board):
    request = board.ranking.encode("SubmitScore", board_id=board.id, member_id="@@")
    with refused(Code.INVALID_ARGUMENT, "member_id is not valid UTF-8"):
        board.ranking.stub("SubmitScore")(request.replace(b"@@", b"\xc3\x28"))


def test_bad_times_and_operations_are_refused(board):
    with refused(Code.INVALID_ARGUMENT, "event_time"):
        board.submit("a", 1, event_time={"seconds": int(time.time()) + 120})
    with refused(Code.INVALID_ARGUMENT, "event_time"):
        board.submit("a", 1, event_time={"seconds": MIN})
    with refused(Code.INVALID_ARGUMENT, "operation"):
        board.submit("a", 1, operation=9)


def test_a_batch_reports_each_item_and_keeps_a_members_order(new_board):
    board, other = new_board("ADD"), new_board("BEST")
    items = [
        (board.id, "a", 5, "OPERATION_SET"),
        ("no such board", "a", 1, 0),
        (board.id, "a\0", 1, 0),
        (other.id, "a", 9, 0),
        (board.id, "b", 7, 0),
        (board.id, "a", MAX, 0),
        (board.id, "a", 3, 0),
    ]
    fields = ("board_id", "member_id", "score", "operation")
    submissions = [dict(zip(fields, item)) for item in items]
    results = board.ranking.BatchSubmitScores(submissions=submissions).results
    assert [result.code for result in results] == [0, 5, 3, 0, 0, 11, 0]
    assert all(bool(result.message) == bool(result.code) for result in results)
    stored = rows(result.entry for result in results if result.code == 0)
    assert stored == [(0, "a", 5), (1, "a", 9), (2, "b", 7), (1, "a", 8)]


def test_a_batch_holds_a_thousand(new_board):
    board = new_board("ADD")
    item = {"board_id": board.id, "member_id": "a", "score": 1}
    with refused(Code.INVALID_ARGUMENT, "submissions"):
        board.ranking.BatchSubmitScores(submissions=[item] * 1001)
    results = board.ranking.BatchSubmitScores(submissions=[item] * 1000, skip_ranks=True).results
    assert rows(result.entry for result in results) == [(0, "a", n + 1) for n in range(1000)]
