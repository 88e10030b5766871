"""Competition and dense ranks, hidden members, metadata, groups and exports."""

import pytest
from harness import Code, eventually, refused
from product import Board, ranks, rows, stored_bases, unique

SCORES = {"a": 50, "b": 50, "c": 30, "d": 30, "e": 10}


@pytest.mark.parametrize(
    "ties, order, expected",
    [
        ("COMPETITION", "DESCENDING", [1, 1, 3, 3, 5]),
        ("DENSE", "DESCENDING", [1, 1, 2, 2, 3]),
        ("COMPETITION", "ASCENDING", [1, 2, 2, 4, 4]),
        ("DENSE", "ASCENDING", [1, 2, 2, 3, 3]),
    ],
)
def test_ties_are_numbered_alike_by_every_method(either_board, ties, order, expected):
    board = either_board(ties=f"TIES_{ties}", order=f"ORDER_{order}")
    board.build(SCORES)
    for entries in (
        board.everything(page_size=1),
        board.ranks(*SCORES).entries,
        board.around("c", 5).entries,
        board.exported(),
    ):
        assert ranks(entries) == expected
    assert ranks(board.page(start_position=2).entries) == expected[1:]
    last = board.page().entries[-1]
    assert board.submit(last.member_id, last.score).entry.rank == expected[-1]


def test_a_dense_class_that_a_splice_empties_is_not_counted(new_board):
    board = new_board(ties="TIES_DENSE")
    board.build({"a": 50, "b": 40, "c": 30})
    board.submit("b", 30)
    assert rows(board.around("b").entries) == [(1, "a", 50), (2, "c", 30), (2, "b", 30)]


def test_group_ranks_are_among_those_named(either_board):
    board = either_board(ties="TIES_COMPETITION")
    board.build({"a": 50, "b": 50, "c": 30})
    reply = board.ranks("a", "ghost", "c", "a")
    assert [(e.member_id, e.rank, e.group_rank) for e in reply.entries] == [
        ("a", 1, 1),
        ("c", 3, 2),
    ]
    assert reply.missing_member_ids == ["ghost"]


def test_a_hidden_leader_keeps_scoring_and_comes_back(either_board):
    board = either_board()
    board.build({"leader": 9, "second": 5})
    board.hide("leader")
    own = board.submit("leader", 20).entry
    assert (own.rank, own.hidden, own.score) == (0, True, 20)
    eventually(lambda: rows(board.page().entries) == [(1, "second", 5)])
    assert board.ranks("second").entries[0].rank == 1
    board.unhide("leader")
    assert board.ranks("leader").entries[0].rank == 1
    eventually(lambda: rows(board.page().entries) == [(1, "leader", 20), (2, "second", 5)])


def test_a_ban_holds_for_a_member_who_has_no_score_yet(either_board):
    board = either_board()
    board.hide("m7")
    board.build({f"m{n}": n for n in range(100)})
    assert board.page().view.total == 99 and board.ranks("m7").entries[0].hidden


def test_hiding_on_an_unknown_board_changes_none(board):
    board.submit("a", 1)
    with refused(Code.NOT_FOUND, "nowhere"):
        board.ranking.HideMember(board_ids=[board.id, "nowhere"], member_id="a")
    assert board.ranks("a").entries[0].rank == 1


def test_a_removal_shows_at_once_where_named_and_brings_the_snapshot_forward(either_board):
    board = either_board()
    board.build({"a": 2, "b": 1})
    assert (board.remove("a"), board.remove("a")) == (True, False)
    assert rows(board.page(viewer_id="a").entries) == [(1, "b", 1)]
    eventually(lambda: rows(board.page().entries) == [(1, "b", 1)])


def test_metadata_stays_with_its_member_as_the_board_grows(either_board):
    board = either_board("BEST")
    for n in range(40):
        board.submit(f"early{n}", 10**6 + n, metadata=bytes([n]) * 1024)
    board.submit("early0", 1, metadata=b"a worse run")
    board.build({f"m{n}": n for n in range(5000)})
    top = board.page(page_size=41, with_metadata=True).entries
    assert [e.metadata for e in top] == [bytes([n]) * 1024 for n in range(39, -1, -1)] + [b""]
    assert not board.page().entries[0].metadata
    with refused(Code.INVALID_ARGUMENT, "metadata"):
        board.submit("a", 1, metadata=bytes(1025))


def test_a_group_is_a_set_with_a_limit(stack):
    ranking, id = stack.ranking, unique("{group}")
    members = sorted(f"m{n}" for n in range(5000))
    assert ranking.UpdateGroup(group_id=id, add_member_ids=members[:2] * 2).member_count == 2
    assert ranking.UpdateGroup(group_id=id, add_member_ids=members).member_count == 5000
    with refused(Code.RESOURCE_EXHAUSTED, "5000"):
        ranking.UpdateGroup(group_id=id, add_member_ids=["x", "y"], remove_member_ids=["m1"])
    with refused(Code.INVALID_ARGUMENT, "remove_member_ids"):
        ranking.UpdateGroup(group_id=id, add_member_ids=["x"], remove_member_ids=["x"])
    assert ranking.GetGroup(group_id=id).member_ids == members
    ranking.UpdateGroup(group_id=id, add_member_ids=["x"], remove_member_ids=members)
    assert ranking.GetGroup(group_id=id).member_ids == ["x"]
    ranking.UpdateGroup(group_id=id, remove_member_ids=["x"])
    assert ranking.GetGroup(group_id=id).member_ids == []
    ranking.DeleteGroup(group_id=id)
    for method in (ranking.GetGroup, ranking.DeleteGroup):
        with refused(Code.NOT_FOUND, "group_id", "GROUP_NOT_FOUND"):
            method(group_id=id)


def test_an_export_resumes_in_its_own_version(either_board, mode):
    board = either_board()
    board.build({f"m{n}": n for n in range(2500)})
    messages = list(board.export())
    assert [len(m.entries) for m in messages] == [1000, 1000, 500] and not messages[2].resume_token
    board.build({"m0": -5})
    rest = list(board.export(resume_token=messages[0].resume_token))
    assert ranks(rest[0].entries) == list(range(1001, 2001))
    assert rest[1].entries[-1].score == (-5 if mode == "MODE_LIVE" else 0)
    assert rest[1].view.version == messages[0].view.version
    with refused(Code.INVALID_ARGUMENT, "token"):
        board.exported(resume_token=messages[0].resume_token, to_rank=7)
    if mode == "MODE_SNAPSHOT":
        board.build(full=True)
        with refused(Code.ABORTED, "resume_token", "VERSION_GONE"):
            board.exported(resume_token=messages[0].resume_token)


def test_a_slow_export_outlasts_its_base(lab, store, own_board):
    own_board.build({f"{n:0128x}"[::-1]: n for n in range(80_000)})
    stream = own_board.export()
    count = len(next(stream).entries)
    for _ in range(2):
        own_board.build({"newcomer": 1}, full=True)
    eventually(lambda: len(stored_bases(store)) == 2)
    assert count + sum(len(message.entries) for message in stream) == 80_000


def test_a_live_write_with_its_rank_and_a_live_read_are_one_command_each(lab, store):
    board = Board(lab.server("ranking", store), None, mode="MODE_LIVE")
    board.load({"a": 1, "b": 2})
    board.around("a")
    scripts = store.calls("evalsha")
    reply = board.submit("a", 3)
    assert (reply.entry.rank, reply.previous_entry.rank, reply.view.kind) == (1, 2, 1)
    assert rows(board.around("b").entries) == [(1, "a", 3), (2, "b", 2)]
    assert store.calls("evalsha") - scripts in (2, 3), "a third is the search for idle jobs"


def test_a_token_is_tied_to_its_group(stack, board):
    board.build(SCORES)
    group = unique("group")
    stack.ranking.UpdateGroup(group_id=group, add_member_ids=list(SCORES))
    with refused(Code.INVALID_ARGUMENT, "page_token"):
        board.page(page_token=board.around("a", 1).next_page_token, group_id=group)
