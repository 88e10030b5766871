import gzip
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, Client, command_line, environment, eventually, free_port
from product import Board, unique, whole_feed


@pytest.fixture
def run(stack):
    def run(*arguments, status=0, **options):
        servers = {"ranking": stack.ranking, "scheduler": stack.scheduler, "feed": stack.feed}
        done = command_line(*arguments, **servers, **options)
        assert done.returncode == status and "Sanitizer" not in done.stderr, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "점수.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


def test_a_board_from_creation_to_listing(run):
    id = unique("점수판")
    run("board", "create", id, "--operation", "add", "--decimals", 1, "--refresh-interval", "1h")
    text = "driver,points\n민수,25\nbo,12.5\n민수,0.5\n"
    flags = ["--member-column", "driver", "--score-column", "points"]
    assert run("import", "scores", id, "-", *flags, stdin=text) == f"Imported 3 scores into {id}.\n"
    assert run("top", id).splitlines() == [
        "RANK  MEMBER  SCORE",
        "   1  민수     25.5",
        "   2  bo       12.5",
        "2 members; live.",
    ]
    assert run("submit", id, "bo", "20") == "bo has 32.5: rank 1 of 2, from 2.\n"
    assert run("around", id, "bo", "--size", 1).splitlines()[1] == "   1  bo       32.5  <"


CLEAN = "member,score\n007,1.5\nb b,-2\n"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.strip(),
        gzip.compress(CLEAN.encode(), mtime=0),
        "Season results\n\n" + CLEAN + ",\n\n",
        ' Score ,note,"MEMBER"\n1.50,"two\nlines, ""quoted""",007\n -2 ,, b b\n',
        "member,score\n007,1.5\n\ufeffmember,score\nb b,-2,,\n",
    ],
)
def test_a_file_as_people_save_it_imports_like_a_clean_one(run, new_board, saved, content):
    board = new_board("ADD", decimals=1)
    run("import", "scores", board.id, saved(content))
    assert [(e.member_id, e.score) for e in board.page().entries] == [("007", 15), ("b b", -20)]


@pytest.mark.parametrize(
    "content, message",
    [
        (CLEAN + "c,1.25\n", 'line 4: score "1.25" has more decimals than the board'),
        (CLEAN.replace("\n", "\r\n") + "\r\nc,\r\n", 'line 5: score "" is empty'),
        (CLEAN + "c,1,5\n", "line 4: the row has more cells"),
        (CLEAN + 'c,"1,5"\n', "not a plain number"),
        (CLEAN + ",1\n", 'member "" is empty'),
        (CLEAN + "\x1b[2J,1\n", r'member "\x1b[2J" contains a control character'),
        (CLEAN + 'c,"1\n', "not closed"),
        ("member;score\na;1\nb;2.000\n", "thousands"),
        ("member,score,score\na,1,2\n", "two columns are named score"),
        ("name,points\na,1\n", 'it begins "name,points"'),
        ((CLEAN + "민수,1\n").encode("cp949"), "is not valid UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-6], "unexpected end of file"),
        ("", "is empty"),
        ("member,score,note\na,1,234,\n", "more cells"),
        ("member,team,score,level\nb,900,7\n", "fewer cells"),
        ("a,5,\nmember,score,note\nb,1,\n", "line 2: the header is here"),
        ("member,score,level\na,1,2\nlevel,member,score\n", "another order"),
        ("a,1\n" + CLEAN, "line 2: the header is here"),
        (CLEAN + "score,member\n1,2\n", "another order"),
        ("member\tscore\na\t12.000\n", "thousands"),
        (CLEAN + "Total,-0.5\n", "total of the rows above"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(run, new_board, saved, content, message):
    board = new_board("ADD", decimals=1)
    assert message in run("import", "scores", board.id, saved(content), status=1)
    assert board.build().total == 0


def test_the_last_row_for_a_member_wins_on_a_set_board(run, board):
    text = "member,score\n" + "".join(f"m{n % 50},{n}\n" for n in range(20_000))
    run("import", "scores", board.id, "-", stdin=text)
    assert [entry.score for entry in board.page().entries] == list(range(19_999, 19_949, -1))


def test_a_row_that_the_server_refuses_is_reported(run, new_board):
    board = new_board("ADD")
    text = f"member,score\na,{2**63 - 1}\na,1\nb,1\n"
    output = run("import", "scores", board.id, "-", stdin=text, status=1)
    assert "line 3 was refused" in output and "1 of 3 rows" in output
    assert board.build().total == 2


def test_follows_posts_and_a_feed(run, feed, board, users):
    reader, a, _ = users
    board.submit(a, 1)
    assert "follower too" in run("import", "follows", "-", stdin="user,target\nx,x\n", status=1)
    assert (
        run("import", "follows", "-", stdin=f"user,target\n{reader},{a}\n")
        == "Imported 1 follows.\n"
    )
    assert "by push" in run("post", a, "안녕\n\x1b[2J")
    assert whole_feed(feed, reader) == ["안녕\n\x1b[2J"]
    assert run("feed", reader).splitlines()[1].split()[2:] == [a, r"안녕\n\x1b[2J"]
    eventually(lambda: run("feed", reader, "--board", board.id).split()[6:8] == [a, "1"])


def test_mistakes_are_explained(run):
    assert "Commands:" in run("frobnicate", status=2)
    assert "expected BOARD MEMBER" in run("around", "board", status=2)
    assert "--operation is required" in run("board", "create", "x", status=2)
    assert "Put --" in run("submit", "board", "a", "-5", status=2)
    assert "names no board" in run("top", "no such board", status=1)
    assert "rankfeed up" in run("top", "x", "--ranking", f"127.0.0.1:{free_port()}", status=1)
    assert "--member-column" in run("import", "scores", "--help")


class Up:
    def __init__(self, directory):
        addresses = {name: f"127.0.0.1:{free_port()}" for name in ("ranking", "scheduler", "feed")}
        flags = [f"--{name}={address}" for name, address in addresses.items()]
        self.process = subprocess.Popen(
            [BUILD / "bin/rankfeed", "up", "--data", directory, *flags],
            stdout=subprocess.PIPE,
            text=True,
            env=environment(),
        )
        assert "is up" in self.process.stdout.readline()
        self.board = Board(Client(addresses["ranking"]), Client(addresses["scheduler"]), id="kept")
        pid = self.process.pid
        self.children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    def children_alive(self):
        def alive(pid):
            try:
                return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
            except OSError:
                return False

        return sum(map(alive, self.children))


def test_up_keeps_its_data_and_leaves_no_process(tmp_path, request):
    first = Up(tmp_path)
    request.addfinalizer(first.process.kill)
    assert first.children_alive() == 4
    first.board.build({"a": 7})
    assert "another" in command_line("up", "--data", tmp_path).stderr
    first.process.send_signal(signal.SIGINT)
    assert first.process.wait(30) == 0 and first.children_alive() == 0

    second = Up(tmp_path)
    request.addfinalizer(second.process.kill)
    assert second.board.page().entries[0].score == 7
    second.process.kill()
    eventually(lambda: second.children_alive() == 0)


def test_the_demo_shows_a_jump_and_a_ranked_feed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = command_line("demo", "--players", 5000)
    assert (done.returncode, done.stderr) == (0, "")
    assert "demo:2 has 90100: rank" in done.stdout and "delivered by pull" in done.stdout
    assert "demo:1 1 Still at the top" in " ".join(done.stdout.split())
    assert not list(tmp_path.iterdir())


def test_snapshots_are_built_and_listed(own_board):
    own_board.build({"a": 1})
    own_board.submit("b", 2)

    def output(*words):
        return command_line("snapshot", *words, scheduler=own_board.scheduler).stdout

    def listed():
        heading, row = (line.split() for line in output("list").splitlines())
        return [row[heading.index(name)] for name in ("BOARD", "MEMBERS", "VERSION", "DELTAS")]

    assert output("build", own_board.id) == "2 members; snapshot 2.\n"
    assert listed() == [own_board.id, "2", "2", "1"]
    output("build", own_board.id, "--full")
    assert listed() == [own_board.id, "2", "3", "0"]


def test_a_week_is_rolled_up_from_imported_days(stack):
    days, week = unique("days"), unique("week")

    def run(*words, stdin=None):
        return command_line(*words, stdin=stdin, ranking=stack.ranking, scheduler=stack.scheduler)

    run("board", "create", days, "--operation=add", "--period=day", "--time-zone=Asia/Seoul")
    run(
        "board",
        "create",
        week,
        "--rollup-of",
        days,
        "--period=week",
        "--time-zone=Asia/Seoul",
        "--ties=dense",
    )
    for day in (14, 15, 16):
        when = f"--at=2022-08-{day}T00:00:00+09:00"
        run("import", "scores", days, "-", when, stdin="member,score\na,2\nb,2\n")
    assert run("top", days, when).stdout.endswith("2 members; live.\n")
    run("snapshot", "build", week, when)
    assert run("top", week, when).stdout.split()[3:9] == ["1", "a", "4", "1", "b", "4"]
    assert run("top", week, "--at=2022-08-16").returncode == 2
