import gzip
import os
import pty

import pytest
from harness import Code, eventually, refused
from product import DAILY, at, follow_all, ms_at, ms_of, on, unique, whole_feed
from terminal import MISUSED, REFUSED

CLEAN = "member,score\n007,1234.5\nb b,-2\n"
LINES = '{"member": "007", "score": 1234.5}\n{"member": "b b", "score": -2}\n'


def scores(board, **fields):
    return [(entry.member_id, entry.score) for entry in board.exported(**fields)]


@pytest.fixture
def live(new_board):
    return lambda operation="ADD", **fields: new_board(operation, mode="MODE_LIVE", **fields)


@pytest.mark.parametrize(
    "content, flags",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("\n", "\r").replace(",", "\t"), []),
        (CLEAN.replace(",", ";").replace("1234.5", "1.234,5").strip(), []),
        (CLEAN.replace("1234.5", '"1,234.50"'), []),
        (CLEAN.replace("1234.5", '"1\u00a0234,5"'), []),
        (gzip.compress(CLEAN.encode(), mtime=0), []),
        ("Results, final\n\n" + CLEAN + ",\n\n", []),
        (' Score ,note,"Member ID"\n1234.50,"two\nlines, ""quoted""",007\n -2 ,, b b\n', []),
        ("member,score\n007,1234.5\n\ufeffmember,score\nb b,-2,,\n", []),
        (CLEAN.encode("utf-16"), ["--encoding=UTF-16"]),
        (CLEAN.replace("member", "회원").encode("cp949"), ["--encoding=CP949", "--member-column=회원"]),
        (LINES, []),
        (
            "\ufeff"
            + LINES.replace("\n", "\r\n\r\n").replace('"score": -2', '"x": [1e3], "Score": "-2"'),
            [],
        ),
    ],
)
def test_a_file_as_people_save_it_imports_like_a_clean_one(run, live, saved, content, flags):
    board = live(decimals=1)
    run("import", "scores", board.id, saved(content), *flags)
    assert scores(board) == [("007", 12345), ("b b", -20)]


DATED = "member,score,date\na,1,2020-01-01\n"


@pytest.mark.parametrize(
    "content, message",
    [
        (CLEAN + "c,1.25\n", 'line 4, column 2: score "1.25" has more decimals than the board'),
        (CLEAN.replace("\n", "\r\n") + "\r\nc,\r\n", 'line 5, column 2: score "" is empty'),
        (CLEAN + "c,1,5\n", "line 4: the row has more cells"),
        (CLEAN + 'c,"1,5"\n', "not a number"),
        (CLEAN + "c,1.2E+11\n", "scientific notation"),
        (CLEAN + "\x1b[2J,1\n", r'member "\x1b[2J" contains a control character'),
        (CLEAN + 'c,"1\n', "not closed"),
        (
            "member;score\na;1\nb;2.000\n",
            'line 3, column 2: score "2.000" could be a fraction or thousands',
        ),
        ('member,score\na,"1,500"\n', "--decimal-mark"),
        ("member,score,score\na,1,2\n", "two columns are named score"),
        ("name,points\na,1\n", 'it begins "name,points"'),
        ((CLEAN + "민수,1\n").encode("cp949"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-6], "unexpected end of file"),
        ("", "is empty"),
        ("member,team,score,level\nb,900,7\n", "fewer cells"),
        ("a,1\n" + CLEAN, "line 1: this looks like data"),
        (CLEAN + "score,member\n1,2\n", "another order"),
        (CLEAN + "Total,1233\n", "total of the rows above"),
        (CLEAN + "c\n", "fewer cells"),
        (CLEAN + "member_id,score\n", "second header"),
        ('member,score\na,1.200\nb,"2,5"\n', 'line 2, column 2: score "1.200" could be'),
        ('{"member":"a","score":"2,5"}\n{"member":"b","score":1.200}', "--decimal-mark"),
        (CLEAN + "x" * 2_000_000, "over 1 MiB"),
        (DATED + "b,1,01/02/2020\n", 'line 3, column 3: date "01/02/2020" could have the day or'),
        (DATED + "b,1,13/02/2020\nc,1,02/13/2020\n", "line 4, column 3"),
        (DATED + "b,1,2999-01-01\n", "in the future"),
        (DATED + "b,1,\n", "--time-column ''"),
        ("member,score,date,time\na,1,2020-01-01,10:00\n", "choose with --time-column"),
        (LINES + '{"member": "c", "score": 0.10000000000000000001}', "line 3: score"),
        (LINES + '{"member": "c"}', 'no key "score"'),
        (LINES + '{"member": "c", "score": 1, "time": 2020}', "the first row has none"),
        (LINES + '{"member": "c",', "line 3"),
        ('[{"member": "c", "score": 1}]', "JSON array"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_bad_file_is_refused_before_anything_is_written(run, live, saved, content, message):
    board = live(decimals=1)
    assert message in run("import", "scores", board.id, saved(content), status=REFUSED)
    assert scores(board) == []


@pytest.mark.parametrize(
    "cells, flags, expected",
    [
        (["1.500", "2,5"], [], [15000, 25]),
        (["1.500", "2.5"], [], [15, 25]),
        (["1.500", "2"], ["--decimal-mark=comma"], [15000, 20]),
    ],
)
def test_a_later_cell_or_a_flag_settles_an_ambiguous_number(run, live, cells, flags, expected):
    board = live(decimals=1)
    run(
        "import", "scores", board.id, "-", *flags, stdin="member;score\na;{}\nb;{}\n".format(*cells)
    )
    assert [board.score("a"), board.score("b")] == expected


@pytest.mark.parametrize(
    "dates, flags",
    [
        (["01/02/2020", "13/02/2020"], []),
        (["2/1/2020", "2/13/2020"], []),
        (["1 Feb 2020", "2020-02-12T15:00:00Z"], []),
        (["01/02/20", "13/02/20"], ["--date-format=%d/%m/%y"]),
        (["1580551200", "1581523200"], ["--date-format=%s"]),
    ],
)
def test_each_row_goes_to_the_period_of_its_date_in_the_boards_zone(run, live, dates, flags):
    board = live(**DAILY | {"time_zone": "Asia/Seoul"})
    text = "Date,member,score\n{},a,1\n{},a,2\n".format(*dates)
    assert "in Asia/Seoul" in run("import", "scores", board.id, "-", *flags, stdin=text)
    starts = [ms_at(f"2020-02-{day}T00:00+09:00") for day in ("01", "13")]
    assert [ms_of(period.start_time) for period in board.periods()] == starts


def test_rows_for_a_final_period_are_refused_beforehand(run, live):
    board = live(**DAILY)
    board.finalize(at=on("2020-01-02T00:00Z"))
    text = DATED + "b,1,2020-01-02\n"
    assert "line 3, column 3" in run("import", "scores", board.id, "-", stdin=text, status=REFUSED)
    assert len(board.periods()) == 1
    assert "not both" in run(
        "import", "scores", board.id, "-", "--at=now", "--time-column=date", status=MISUSED
    )


def test_the_last_row_for_a_member_wins_on_a_set_board(run, board):
    text = "member,score\n" + "".join(f"m{n % 50},{n}\n" for n in range(20_000))
    run("import", "scores", board.id, "-", stdin=text)
    assert [entry.score for entry in board.page().entries] == list(range(19_999, 19_949, -1))


def test_a_row_that_the_server_refuses_is_reported(run, live):
    board = live()
    text = f"member,score\na,{2**63 - 1}\nb,1\n" + "a,1\n" * 30
    output = run("import", "scores", board.id, "-", stdin=text, status=REFUSED)
    assert all(f"line {n} was refused" in output for n in range(4, 34))
    assert "30 of 32 rows" in output and len(scores(board)) == 2


@pytest.mark.parametrize("dated", [False, True])
def test_an_interrupted_import_is_run_again_without_adding_twice(run, either_board, saved, dated):
    board = either_board("ADD", **DAILY if dated else {})
    days = ["2020-01-01", "2020-01-02"] if dated else [None]
    rows = [f"m{n % 499},1,{days[n % len(days)]}" for n in range(499 * 80)]
    text = "\n".join([f"member,score,{'date' if dated else 'x'}", *rows])
    places = [{"at": on(f"{day}T00:00Z")} if day else {} for day in days]
    with run.start("import", "scores", board.id, saved(text)) as first:
        eventually(lambda: board.ranks("m0", **places[0]).entries)
        first.kill()

    counts = run.json("import", "scores", board.id, saved(text.replace(",", ";")))
    assert counts["already_there"] > 0 and counts["imported"] + counts["already_there"] == len(rows)
    for place in places:
        board.build(**place)
        assert [score for _, score in scores(board, **place)] == [80 // len(days)] * 499


def test_the_same_file_is_added_again_only_if_asked_and_another_always(run, live):
    board = live()
    for flags, text, total in [
        ([], "member,score\na,1", 1),
        ([], "score;member;subscore;note\n1;a;0;", 1),
        (["--again=2"], "member,score\na,1", 2),
        (["--again=2"], "member,score\na,1", 2),
        ([], "member,score\na,2", 4),
        ([], "member,score,metadata\na,1,first", 5),
        ([], "member,score,match\na,1,second", 6),
        ([], '{"member": "a", "score": 1, "match": "second"}', 6),
        ([], '{"member": "a", "score": 1, "match": 3}', 7),
        (["--time-zone=UTC"], "member,score,time\na,1,2020-03-01 10:00", 8),
        (["--time-zone=Asia/Seoul"], "member,score,time\na,1,1 Mar 2020 10:00", 8),
    ]:
        run("import", "scores", board.id, "-", *flags, stdin=text)
        assert board.score("a") == total, text


def test_a_sequence_applies_each_submission_once_whatever_the_batches(either_board):
    board = either_board("ADD")

    def send(offset, count):
        submissions = [dict(board_id=board.id, member_id="a", score=1)] * count
        reply = board.ranking.BatchSubmitScores(
            submissions=submissions, sequence_id="s", sequence_offset=offset
        )
        return [result.repeated for result in reply.results]

    assert send(0, 2) == [False, False] and send(0, 3) == [True, True, False]
    assert send(2, 2) == [True, False] and board.score("a") == 4


def test_a_terminal_gets_a_progress_bar(run, live, saved):
    path = saved("member,score\n" + "".join(f"m{n},1\n" for n in range(5000)))
    ours, theirs = pty.openpty()
    with run.start("import", "scores", live().id, path, stderr=theirs) as process:
        assert process.stdout.read() == "Imported 5000 scores.\n"
    assert b"Checking  [##" in os.read(ours, 9999)
    os.close(ours), os.close(theirs)


def test_a_sorted_set_is_copied_and_its_redis_is_left_alone(run, live, lab):
    old = lab.redis("--maxmemory-policy", "allkeys-lru")
    old.client.zadd("점수", {f"m{n}": n / 10 for n in range(2500)} | {"sum": 0.1 + 0.2})
    board = live(decimals=1)
    command = ["import", "sorted-set", board.id, "점수", f"--redis=redis://127.0.0.1:{old.port}"]
    assert 'at "sum": score "0.30000000000000004"' in run(*command, status=REFUSED)
    assert scores(board) == []
    run(*command, "--round"), run(*command, "--round")
    assert dict(scores(board)) == {f"m{n}": n for n in range(2500)} | {"sum": 3}
    old.client.zadd("점수", {"m0": 123456789012345.6})
    precise = live(decimals=3)
    run(*command[:2], precise.id, *command[3:], "--round")
    assert precise.score("m0") == 123456789012345600 and old.client.dbsize() == 1
    assert "no sorted set" in run(*command[:3], "missing", command[4], status=REFUSED)


def test_follows_and_posts(run, feed, users):
    reader, a, b = users
    assert "follower too" in run(
        "import", "follows", "-", stdin="user,target\nx,x\n", status=REFUSED
    )
    assert (
        run("import", "follows", "-", stdin=f"user,target\n{reader},{a}\n")
        == "Imported 1 follow.\n"
    )
    follow_all(feed, [(reader, b)])
    text = f'author,date,text\n{a},2020-01-02 09:00,"one,\ntwo"\n{b},2020-01-02T01:00Z,글\n'
    for imported in (2, 0):
        output = run("import", "posts", "-", "--time-zone=Asia/Seoul", stdin=text)
        assert output.startswith(f"Imported {imported} posts")
    eventually(lambda: whole_feed(feed, reader) == ["글", "one,\ntwo"])
    too_long = f"author,time,body\n{unique('a')},2020,{'x' * 20000}\n"
    assert "over 16384 bytes" in run("import", "posts", "-", stdin=too_long, status=REFUSED)


def test_a_file_is_the_same_with_any_at(run, live):
    board = live(**DAILY)
    for flags in ([], ["--at=now"], ["--at=yesterday"]):
        run("import", "scores", board.id, "-", *flags, stdin="member,score\na,1")
    assert [entry.score for p in board.periods() for entry in board.exported(at=p.start_time)] == [
        1
    ]
    items = [dict(board_id=board.id, member_id="a", event_time=at(ms)) for ms in (0, 1)]
    with refused(Code.INVALID_ARGUMENT, "one event_time"):
        board.ranking.BatchSubmitScores(
            submissions=items, sequence_id="s", sequence_ignores_time=True
        )


def test_a_full_redis_stops_an_import_of_follows_and_blames_no_row(own_run, store, saved):
    path = saved("user,target\na,b\n")
    store.client.config_set("maxmemory", 1)
    try:
        output = own_run("import", "follows", path, status=1)
    finally:
        store.client.config_set("maxmemory", 0)
    assert "out of memory" in output and "Run it again" in output
