"""Public data sets, if TEST_DATA names a folder that has them. See docs/contributing.md."""

import csv
import gzip
import os
import random
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest
from harness import command_line, concurrently
from product import DAILY, on, rollup_of, settle, whole_feed


def data_file(name):
    if "TEST_DATA" not in os.environ:
        pytest.skip("TEST_DATA is not set")
    return Path(os.environ["TEST_DATA"], name)


def test_the_2021_formula_one_season(stack, new_board):
    header, *lines = data_file("f1-points.csv").read_text().splitlines()
    text = "\n".join([header, *(line for line in lines if line.split(",")[1] == "2021")])
    board = new_board("ADD", decimals=1)
    flags = ["--member-column", "driver", "--score-column", "points"]
    servers = {"ranking": stack.ranking, "scheduler": stack.scheduler}
    assert (
        command_line("import", "scores", board.id, "-", *flags, stdin=text, **servers).returncode
        == 0
    )
    assert command_line("top", board.id, **servers).stdout.split()[3:9] == [
        *("1", "max-verstappen", "395.5"),
        *("2", "lewis-hamilton", "387.5"),
    ]


def read_rounds(name):
    rounds = defaultdict(list)
    with data_file(name).open() as file:
        for row in csv.DictReader(file):
            rounds[row["season"], row["round"]].append(row)
    return rounds


def test_formula_one_standings_after_every_round(new_board, mode):
    yearly = DAILY | {"period": "PERIOD_YEAR", "decimals": 1}
    season = new_board("ADD", mode=mode, **yearly)
    days = new_board("ADD", mode=mode, decimals=1, **DAILY)
    rollup = new_board(rollup=rollup_of(days), **yearly)
    standings = read_rounds("f1-standings.csv")
    assert len(standings) > 200
    for key, results in read_rounds("f1-points.csv").items():
        submissions = [
            dict(
                board_id=board.id,
                member_id=row["driver"],
                score=int(Decimal(row["points"]) * 10),
                event_time=on(row["date"] + "T12:00Z"),
            )
            for row in results
            for board in (season, days)
        ]
        season.ranking.BatchSubmitScores(submissions=submissions)
        expected = {row["driver"]: Decimal(row["points"]) * 10 for row in standings[key]}
        at = submissions[0]["event_time"]
        concurrently(lambda board: board.build(at=at), (season, rollup))
        for board in (season, rollup):
            scores = {e.member_id: e.score for e in board.exported(at=at) if e.score}
            assert scores == {driver: points for driver, points in expected.items() if points}


def test_feeds_on_a_real_graph_are_the_same_at_every_threshold(lab, store):
    path = data_file("twitter-follows.csv.gz")
    following, followers = defaultdict(set), defaultdict(int)
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            following[row["user"]].add(row["target"])
            followers[row["target"]] += 1
    feed = lab.feed(store)
    assert (
        command_line("import", "follows", path, feed=feed).stdout == "Imported 1762490 follows.\n"
    )
    assert feed.GetUser(user_id="u10854").follower_count == 3383
    feed.stop()

    rng, posts = random.Random(1), []
    readers = rng.sample(sorted(following), 150) + [max(following, key=lambda u: len(following[u]))]
    authors = [author for reader in readers for author in sorted(following[reader] | {reader})]
    # Falling, because an author who has been pulled once is pulled from then on.
    for threshold in (100_000, 1000, 100, 1):
        feed = lab.feed(store, threshold=threshold, inbox=30)
        concurrently(lambda reader: feed.GetFeed(user_id=reader), readers[::2])
        for author in rng.choices(authors, k=1500):
            reply = feed.Publish(author_id=author, body=b"%d" % len(posts))
            assert reply.delivery == (2 if followers[author] >= threshold else 1)
            posts.append(author)
        settle(feed)
        for reader in readers:
            visible = following[reader] | {reader}
            expected = [str(n) for n, author in enumerate(posts) if author in visible]
            assert whole_feed(feed, reader, 25) == expected[::-1]
        feed.stop()
