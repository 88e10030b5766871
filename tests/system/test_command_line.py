import json
import os
import re
import subprocess

import pytest
from harness import BUILD, METHODS, ROOT, eventually, free_port
from product import follow_all, ms_at, ms_of, post, settle, unique, whole_feed
from terminal import MISUSED, NOT_FOUND, REFUSED, UNAVAILABLE, Terminal


def test_a_board_from_creation_to_listing(run):
    id = unique("점수판")
    run("board", "create", id, "--operation", "add", "--decimals", 1)
    assert run("submit", id, "민수", "25.5") == "민수 has 25.5: rank 1 of 1.\n"
    run("submit", id, "bo", "-12.5")
    assert run("top", id).splitlines() == [
        "RANK  MEMBER  SCORE",
        "   1  민수     25.5",
        "   2  bo      -12.5",
        "2 members; live.",
    ]
    assert run("submit", id, "bo", "45") == "bo has 32.5: rank 1 of 2, from 2.\n"
    assert run("around", id, "bo", "--size", 1).splitlines()[1] == "   1  bo       32.5  <"
    assert run("top", id, "--size=1", "--viewer=민수").splitlines()[2] == "   2  민수     25.5  <"
    assert run("count", id, "30", "25.5").split()[3:7] == ["30.0", "1", "25.5", "2"]
    assert "nobody has no score" in run("ranks", id, "bo", "nobody")


def test_json_has_exact_scores_and_readable_bytes(run, new_board):
    board = new_board(decimals=9, mode="MODE_LIVE")
    board.submit("a", 2**63 - 1, metadata="글".encode())
    board.submit("b", -1, subscore=5, metadata=b"\xff\0")
    a, b = run.json("top", board.id, "--with-metadata")["entries"]
    assert (a["rank"], a["score"], a["metadata"]) == (1, "9223372036.854775807", "글")
    assert (b["score"], b["subscore"], b["metadata_base64"]) == ("-0.000000001", "5", "/wA=")


def test_every_example_in_the_help_works_and_together_they_call_every_method(
    own_run, lab, tmp_path
):
    run = own_run
    manual = run("manual").replace("\\-", "-").replace("\\(aq", "'")
    examples = re.findall(r"^\\&\$ (rankfeed .*)", manual, re.M)
    commands = re.findall(r"^  ([a-z][a-z -]*?)(?: [A-Z\[].*?)?  ", run("help"), re.M)
    assert len(commands) > 55
    assert all(any(e.startswith(f"rankfeed {name}") for e in examples) for name in commands)

    def stage(example):
        first, last = ["create", "import", "submit"], [
            "delete",
            "erase",
            "--final ",
            "amend",
            "period finalize",
        ]
        stages = {word: n - 9 for n, word in enumerate(first)} | {
            word: 9 - n for n, word in enumerate(last)
        }
        return next((n for word, n in stages.items() if word in example), 0)

    elsewhere = r"rankfeed (up|demo|console|manual|feed watch)|--watch"
    script = sorted((e for e in examples if not re.search(elsewhere, e)), key=stage)
    script.insert(3, "gzip results.tsv; rankfeed submit season blue 1")
    (tmp_path / "scores.csv").write_text("member,score\ngreen,1\n")
    (tmp_path / "results.tsv").write_text("driver\tpoints\nred\t1\n")
    (tmp_path / "follows.csv").write_text("user,target\ngreen,red\n")
    (tmp_path / "posts.jsonl").write_text('{"author":"red","time":"2020-01-01","body":"x"}\n')
    old = lab.redis()
    old.client.zadd("leaderboard", {"old": 1})
    (published,) = post(run.feed, "red", "first")
    run.shell(
        "\n".join(script),
        tmp_path,
        POST=published.post.id,
        OLD_REDIS=f"redis://127.0.0.1:{old.port}",
    )
    with run.until_ctrl_c("feed", "watch", "green", "--json") as output:
        output.readline()

    def uncalled():
        called = " ".join(name for server in run.servers.values() for name in server.metrics())
        public = [name for name, m in METHODS.items() if m.full_name.startswith("rankfeed.v1")]
        return [name for name in public if not re.search(rf'calls_total\S*"{name}"', called)]

    eventually(lambda: not uncalled(), seconds=5)


def test_dates_are_in_the_boards_zone_and_a_rollup_takes_its_terms(run):
    days, week = unique("days"), unique("week")
    zone = "--time-zone=Asia/Seoul"
    run("board", "create", days, "--operation=add", "--period=day", zone, "--start=1 Aug 2022")
    assert ms_of(run.ranking.GetBoard(board_id=days).board.start_time) == ms_at(
        "2022-08-01T00:00+09:00"
    )
    run(
        "board", "create", week, "--rollup-of", days, "--period=week", zone, "--weight", f"{days}=2"
    )
    for when in ("2022-08-14 23:59", "2022/8/15", "Aug 16, 2022 1am"):
        run("submit", days, "a", 1, "--at", when)
    assert "2022-08-16 00:00:00+09:00       5" in run(
        "board", "update", week, "--boost=2022-08-16=5"
    )
    run("snapshot", "build", week, "--at=2022-08-21")
    assert run("top", week, "--at=2022-08-21").splitlines()[1:] == [
        "   1  a           7",
        "1 member; snapshot, version 1; the period from 2022-08-15 00:00:00+09:00.",
    ]
    assert "BOOST" not in run("board", "update", week, "--no-boosts")
    assert "over 30m ago?" in run("board", "update", week, "--retention=30m", status=MISUSED)
    assert re.search("retention +30d", run("board", "update", week, "--retention=30d", "--yes"))
    assert re.search("retention +40d", run("board", "update", week, "--retention=40d"))
    assert "retention" not in run("board", "update", week, "--retention=never")


@pytest.mark.parametrize("words", [("board", "delete"), ("period", "finalize", "--force")])
def test_deleting_and_finalizing_ask_first(run, board, words):
    assert "--yes" in run(*words, board.id, status=MISUSED)
    assert "nothing was done" in run(*words, board.id, stdin="n\n", status=1)
    assert board.submit("a", 1).changed
    run(*words, board.id, stdin="y\n")
    run("submit", board.id, "a", 2, status=NOT_FOUND if "delete" in words else REFUSED)


def test_posts_are_shown_safely_with_their_authors_ranks(run, feed, new_board, users):
    reader, a, _ = users
    board = new_board(mode="MODE_LIVE")
    board.submit(a, 1)
    run("user", "follow", reader, a)
    assert "by push" in run("post", "publish", a, "안녕\n\x1b[2J\u202e")
    settle(feed)
    assert whole_feed(feed, reader) == ["안녕\n\x1b[2J\u202e"]
    assert run("feed", "show", reader).split()[5:] == [a, r"안녕\n\x1b[2J\u202e"]
    eventually(lambda: run("feed", "show", reader, "--board", board.id).split()[6:8] == [a, "1"])


def test_a_listing_goes_through_pages_up_to_its_size(run, feed, users):
    fans = [unique("fan") for _ in range(1100)]
    follow_all(feed, [(fan, users[0]) for fan in fans])
    first = run.json("user", "followers", users[0], "--size", 1050)
    rest = run("user", "followers", users[0], f"--page-token={first['next_page_token']}").split()
    assert len(rest) == 50 and sorted(first["user_ids"] + rest) == sorted(fans)


def test_watching_shows_changes_as_they_come(run, feed, new_board, users):
    board = new_board(mode="MODE_LIVE")
    with run.until_ctrl_c("top", board.id, "--watch") as output:
        assert [output.readline() for _ in range(2)][1] == "0 members; live.\n"
        board.submit("a", 7)
        assert [output.readline() for _ in range(3)][2].split() == ["1", "a", "7"]
    with run.until_ctrl_c("feed", "watch", users[0], "--json") as output:
        assert json.loads(output.readline())["items"] == []
        post(feed, users[0], "news")
        assert json.loads(output.readline())["items"][0]["post"]["body"] == "news"


@pytest.mark.parametrize("order", ["ORDER_ASCENDING", "ORDER_DESCENDING"])
@pytest.mark.parametrize(
    "scores",
    [[], [5, 5], range(-300, 700, 7), [n**6 for n in range(300)], [-(2**63), 0, 2**63 - 1]],
)
def test_a_histogram_counts_every_member_once(run, new_board, order, scores):
    board = new_board(mode="MODE_LIVE", order=order)
    board.load({f"m{n}": score for n, score in enumerate(scores)})
    buckets = run.json("histogram", board.id)["buckets"]
    assert len(buckets) <= 24 and sum(bucket["count"] for bucket in buckets) == len(scores)
    for bucket in buckets:
        low, high = int(bucket["from_score"]), int(bucket["to_score"])
        assert bucket["count"] == sum(low <= score <= high for score in scores)
        assert bucket["count"] <= max(len(scores) / 2, 2)


def test_status_says_what_is_wrong_and_what_to_do(lab):
    store = lab.redis()
    ranking = lab.server("ranking", store)
    run = Terminal(ranking, lab.scheduler(store, ranking), lab.feed(store, ranking=ranking))

    def advice():
        with run.start("status", "--json") as status:
            report = json.load(status.stdout)
        assert status.returncode == (not report["ok"])
        return [service["advice"] for service in report["services"]]

    assert advice() == [None] * 3
    ranking.kill()
    down, scheduler, feed = advice()
    assert "rankfeed up" in down and "own --ranking" in scheduler and "own --ranking" in feed
    store.kill()
    eventually(lambda: "Redis is running" in advice()[2])


def test_mistakes_are_explained_and_each_kind_has_its_exit_status(run, board):
    assert "no command" in run("frobnicate", status=MISUSED)
    assert "board create" in run("board", "frobnicate", status=MISUSED)
    assert "expected BOARD MEMBER" in run("around", "board", status=MISUSED)
    assert "--sise is no option" in run("top", board.id, "--sise=1", status=MISUSED)
    assert "--operation is required" in run("board", "create", "x", status=MISUSED)
    assert "add, best, set" in run("board", "create", "x", "--operation=sum", status=MISUSED)
    assert "more decimals" in run("submit", board.id, "a", "1.5", status=MISUSED)
    assert "day or the month" in run("top", board.id, "--at=1/2/2026", status=MISUSED)
    assert "names no board" in run("top", "no such board", status=NOT_FOUND)
    assert "not final" in run("top", board.id, "--final", status=REFUSED)
    assert "rankfeed up" in run(
        "top", "x", f"--ranking=127.0.0.1:{free_port()}", status=UNAVAILABLE
    )
    assert "Examples:" in run("help", "import", "scores")
    assert "--a has" in run("submit", board.id, "--", "--a", "-1")


def test_bash_completes_commands_options_and_boards(run, new_board, tmp_path):
    new_board(id=f"odd:{os.getpid()} $(touch ran)")

    def offers(line):
        script = "source <(rankfeed completion bash); set +e; _rankfeed rankfeed; "
        script += 'printf "%s\\n" "${COMPREPLY[@]}"'
        return run.shell(script, tmp_path, COMP_LINE=line, COMP_POINT=str(len(line))).splitlines()

    assert offers("rankfeed bo") == ["board"]
    assert offers("rankfeed period ") == ["list", "finalize"]
    assert offers("rankfeed top x --wa") == ["--watch"]
    assert offers("rankfeed board create x --ties ") == ["ordinal", "competition", "dense"]
    assert offers("rankfeed top --size 3 odd:") == [rf"{os.getpid()}\ \$\(touch\ ran\)"]
    assert not (tmp_path / "ran").exists()


def test_the_api_reference_is_up_to_date():
    command = [
        "/usr/bin/python3",
        ROOT / "scripts/reference.py",
        BUILD / "generated/descriptors.bin",
    ]
    assert (
        subprocess.check_output(command, text=True) == (ROOT / "docs/reference.md").read_text()
    ), "run ./dev docs"
