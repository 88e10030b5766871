"""Boards, windows and paging."""

import pytest
from harness import Code, refused
from product import Board, ranks, rows, unique


@pytest.fixture
def new_board(either_board):
    """Every test of a board here runs in both modes."""
    return either_board


def ladder(count):
    return {f"m{rank}": 1000 - rank for rank in range(1, count + 1)}


def test_a_definition_is_created_once(stack):
    board = {"id": unique("board"), "mode": "MODE_SNAPSHOT", "operation": "OPERATION_ADD"}
    created = stack.ranking.CreateBoard(board=board).board
    assert (created.order, created.subscore_order, created.refresh_interval.seconds) == (1, 1, 10)
    assert stack.rankings[1].GetBoard(board_id=board["id"]).board == created
    assert stack.rankings[1].CreateBoard(board=board).board == created
    assert stack.ranking.CreateBoard(board=created).board == created
    with refused(Code.ALREADY_EXISTS, "board.id", "BOARD_EXISTS"):
        stack.ranking.CreateBoard(board=board | {"decimals": 1})


@pytest.mark.parametrize(
    "field, value",
    [
        ("id", ""),
        ("mode", 3),
        ("operation", 0),
        ("operation", 7),
        ("order", 3),
        ("subscore_order", -1),
        ("decimals", 10),
        ("decimals", -1),
        ("refresh_interval", {"nanos": 1}),
        ("refresh_interval", {"seconds": -5}),
    ],
)
def test_a_bad_definition_is_refused(stack, field, value):
    board = {"id": "never", "mode": "MODE_SNAPSHOT", "operation": "OPERATION_ADD", field: value}
    with refused(Code.INVALID_ARGUMENT, f"board.{field}"):
        stack.ranking.CreateBoard(board=board)
    with refused(Code.NOT_FOUND, "board_id", "BOARD_NOT_FOUND"):
        stack.ranking.GetBoard(board_id="never")


def test_boards_are_listed_in_order(lab, store):
    ranking = lab.server("ranking", store)
    for id in "d(bac":
        Board(ranking, None, id=id)
    pages = [ranking.ListBoards(page_size=2)]
    while pages[-1].next_page_token:
        pages.append(ranking.ListBoards(page_size=2, page_token=pages[-1].next_page_token))
    assert ["".join(board.id for board in page.boards) for page in pages] == ["(a", "bc", "d"]


@pytest.mark.parametrize(
    "members, size, rank, first, last",
    [
        (10, 4, 1, 1, 4),
        (10, 4, 2, 1, 4),
        (10, 4, 6, 5, 8),
        (10, 4, 10, 7, 10),
        (4, 10, 3, 1, 4),
        (3, 1, 2, 2, 2),
        (3, 2, 2, 2, 3),
        (30, 0, 15, 10, 20),
    ],
)
def test_the_window_around_a_member(board, members, size, rank, first, last):
    board.build(ladder(members))
    reply = board.around(f"m{rank}", size)
    assert rows(reply.entries) == [(n, f"m{n}", 1000 - n) for n in range(first, last + 1)]
    assert bool(reply.previous_page_token) == (first > 1)
    assert bool(reply.next_page_token) == (last < members)


def test_pages_go_forward_and_back(stack, board):
    board.build(ladder(10))
    pages = [board.page(page_size=3)]
    board.ranking = stack.rankings[1]
    for _ in range(3):
        pages.append(board.page(page_size=3, page_token=pages[-1].next_page_token))
    assert [ranks(page.entries) for page in pages] == [[1, 2, 3], [4, 5, 6], [7, 8, 9], [10]]
    assert not pages[0].previous_page_token and not pages[3].next_page_token
    for page, expected in ((pages[2], [4, 5, 6]), (pages[3], [7, 8, 9])):
        assert (
            ranks(board.page(page_size=3, page_token=page.previous_page_token).entries) == expected
        )


def test_a_token_continues_after_its_row_in_the_board_as_it_is_now(board):
    board.build(ladder(6))
    token = board.page(page_size=3).next_page_token
    board.build({"new": 5000, "m3": 0})
    assert rows(board.page(page_size=1, page_token=token).entries) == [(4, "m4", 996)]


def test_the_tokens_of_a_window_lead_on_from_it(board):
    board.build(ladder(10))
    window = board.around("m5", 3)
    assert ranks(board.page(page_token=window.next_page_token, viewer_id="m5").entries)[0] == 7
    assert ranks(board.page(page_token=window.previous_page_token).entries) == [1, 2, 3]
    with refused(Code.INVALID_ARGUMENT, "page_token"):
        board.page(page_token=window.next_page_token, viewer_id="m6")


def test_a_token_is_refused_with_other_arguments(board, new_board):
    board.build(ladder(6))
    token = board.page(page_size=2, viewer_id="m1", start_position=2).next_page_token
    assert ranks(board.page(page_token=token, viewer_id="m1", start_position=2).entries) == [
        4,
        5,
        6,
    ]
    for reader, fields in [
        (new_board(), {"page_token": token, "viewer_id": "m1"}),
        (board, {"page_token": token, "viewer_id": "m2"}),
        (board, {"page_token": token, "viewer_id": "m1", "start_position": 3}),
        (board, {"page_token": token[:-4], "viewer_id": "m1"}),
        (board, {"page_token": "x" * 100_000}),
    ]:
        with refused(Code.INVALID_ARGUMENT, "page_token", "INVALID_PAGE_TOKEN"):
            reader.page(**fields)


def test_a_listing_starts_at_a_position_or_a_score(board):
    board.build({"a": 5, "b": 0, "c": 0, "d": -5})
    assert ranks(board.page(start_position=3).entries) == [3, 4]
    assert ranks(board.page(start_score=0).entries) == [2, 3, 4]
    assert ranks(board.page(start_score=-1).entries) == [4]
    past_the_end = board.page(start_position=2**63 - 1)
    assert not past_the_end.entries and not past_the_end.next_page_token
    assert ranks(board.page(page_size=2, page_token=past_the_end.previous_page_token).entries) == [
        3,
        4,
    ]


def test_ranks_are_in_board_order_with_the_missing_apart(board):
    board.build({"a": 50, "b": 40, "c": 30})
    reply = board.ranks("c", "ghost", "a", "c")
    assert [(e.member_id, e.rank, e.group_rank) for e in reply.entries] == [
        ("a", 1, 1),
        ("c", 3, 2),
    ]
    assert reply.missing_member_ids == ["ghost"]


def test_sizes_have_defaults_and_limits(board):
    board.build(ladder(1200))
    assert len(board.page().entries) == 100
    assert len(board.page(page_size=5000).entries) == 1000
    assert len(board.around("m1", 1000).entries) == 1000
    assert len(board.ranks(*ladder(10_000)).missing_member_ids) == 8800
    for field, call in [
        ("page_size", lambda: board.page(page_size=-1)),
        ("start_position", lambda: board.page(start_position=-1)),
        ("size", lambda: board.around("m1", 1001)),
        ("member_ids", lambda: board.ranks(*ladder(10_001))),
    ]:
        with refused(Code.INVALID_ARGUMENT, field):
            call()
