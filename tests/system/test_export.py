import csv
import io
import os
import pty

import pytest
from harness import eventually
from product import Board, at, follow_all, listed
from terminal import MISUSED, NOT_FOUND, REFUSED, Terminal

TEXTS = [
    "007",
    "=1+1",
    "'=x",
    "'",
    "-5",
    "@a",
    " b ",
    "a;=b",
    'q"q',
    "a,b",
    "Total",
    "민수",
    "member",
]
BYTES = [*(text.encode() for text in TEXTS), b"", b"\xff\0", b"a\r\n- b\n", b"\t=1"]
NAMES = ["out.csv", "out.tsv.gz", "out.jsonl"]


@pytest.mark.parametrize("name", NAMES)
def test_scores_import_again_unchanged(run, new_board, tmp_path, name):
    first, second = (new_board("ADD", mode="MODE_LIVE", decimals=3) for _ in range(2))
    members = [*TEXTS, "w", "x", "y", "z"]
    for n, (member, metadata) in enumerate(zip(members, BYTES)):
        first.submit(
            member,
            1500 - n // 3 * 1000,
            subscore=n % 2 * -(2**63),
            event_time=at(10**12 - n),
            metadata=metadata,
        )
    run("export", "scores", first.id, tmp_path / name)
    run("import", "scores", second.id, tmp_path / name)
    assert second.exported(with_metadata=True) == first.exported(with_metadata=True)


@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_runs_as_a_formula(run, new_board, delimiter):
    board = new_board(mode="MODE_LIVE")
    for member, metadata in zip(TEXTS, reversed(BYTES)):
        board.submit(member, 1, metadata=metadata)
    rows = list(csv.reader(io.StringIO(run("export", "scores", board.id)), delimiter=delimiter))
    assert len(rows) > 10
    assert not [cell for row in rows for cell in row if cell.lstrip(' "')[:1] in list("=+-@\t")]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_no_text_acts_on_a_terminal(run, new_board, format):
    board = new_board(mode="MODE_LIVE")
    board.submit("a", 1, metadata="민\x7f\x9b\u202e수".encode())
    ours, theirs = pty.openpty()
    assert run.start("export", "scores", board.id, "--format", format, stdout=theirs).wait() == 0
    shown = os.read(ours, 9999).decode()
    os.close(ours), os.close(theirs)
    assert "\\u202e수" in shown and "".join(shown.split()).isprintable()


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_export_imports(run, new_board, tmp_path, name):
    board = new_board(mode="MODE_LIVE")
    run("export", "scores", board.id, tmp_path / name)
    assert run.json("import", "scores", board.id, tmp_path / name)["imported"] == 0


def test_a_failed_export_leaves_the_file_that_was_there(run, board, saved):
    path = saved("before")
    run("export", "scores", "no such board", path, status=NOT_FOUND)
    run("export", "scores", board.id, path, "--final", status=REFUSED)
    run("export", "scores", board.id, path.with_suffix(".xlsx"), status=MISUSED)
    assert path.read_text() == "before" and list(path.parent.iterdir()) == [path]
    assert "No space" in run("export", "scores", board.id, "/dev/full", status=1)


def test_erased_rows_of_a_final_are_left_out_and_ranks_stay(own_run):
    board = Board(own_run.ranking, own_run.scheduler)
    board.load({"a": 2, "b": 1})
    board.finalize(force=True)
    own_run("member", "erase", "a", "--yes")
    eventually(lambda: not board.exported()[0].member_id)
    assert [line[:4] for line in own_run("export", "scores", board.id).split()] == ["rank", "2,b,"]


def contents(feed):
    authors = sorted(listed(feed.ListAuthors, "user_ids", 7))
    posts = [listed(feed.ListUserPosts, "posts", 200, user_id=author) for author in authors]
    followers = [sorted(feed.ListFollowers(user_id=author).user_ids) for author in authors]
    return authors, followers, [[(p.create_time, p.body) for p in own] for own in posts]


def test_follows_and_posts_move_to_another_installation_unchanged(lab, store, tmp_path):
    source = Terminal(*[lab.feed(store)] * 3)
    follow_all(source.feed, [(a, b) for a in TEXTS for b in TEXTS[:9] if a != b])
    posts = [dict(author_id=author, body=body) for author in TEXTS[7:] for body in BYTES * 2]
    source.feed.BatchPublish(
        posts=posts + [dict(author_id="many", body=b"%d" % n) for n in range(450)]
    )
    source.feed.Publish(author_id="gone"), source.feed.EraseUser(user_id="gone")
    before = contents(source.feed)
    assert before[0] == sorted([*TEXTS, "many"])

    for n, name in enumerate(NAMES):
        target = Terminal(*[lab.feed(store, "--key-prefix", f"copy{n}:")] * 3)
        for kind in ("follows", "posts"):
            source("export", kind, tmp_path / name)
            target("import", kind, tmp_path / name)
        assert contents(target.feed) == before
    assert source.json("import", "posts", tmp_path / name)["imported"] == 0
    assert contents(source.feed) == before
