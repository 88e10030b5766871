"""Runs each libFuzzer target for FUZZ_SECONDS. Corpora and crashes stay in the build directory."""

import base64
import os
import re
import struct
import subprocess

import pytest
from harness import BUILD, METHODS, Client, Lab, environment, free_port
from product import DAILY, OFTEN, WEEKLY, Board, follow_all, post, rollup_of

SECONDS = os.environ.get("FUZZ_SECONDS", "600")


def table(*columns):
    """Of one row."""
    return (
        struct.pack("<I", 1)
        + b"".join(struct.pack("<QB", n, 1) for n in columns)
        + bytes(len(columns) + 8)
    )


BUCKET = table(1, 2, 3, 1) + b"\1pa"
SEEDS = {
    "tokens": [
        b"read " + b"x" * 20 + b"\n# c\n",
        b"\x0a\x03abc\x10\x01",
        bytes(23),
        b"0cc889a1ceeaf457e8e501c0a3",
    ],
    "snapshot": [
        b"\0\0" + BUCKET,
        b"\2\0" + table(1) + table(1),
        b"\3\0" + bytes(8) + table(0) * 2 + table(1, 2, 1) + BUCKET,
    ],
    "inbox": [
        b"\1g\x2b"
        + bytes(26)
        + b"\0\1"
        + b"author"
        + b"stamp77\0\0"
        + b"\x0dstamp78author\x06author"
    ],
    "urls": [b"rediss+sentinel://u:p%25@[::1]:1,b/name/2", b"redis+cluster://a,b:1", b"{a}b"],
    "files": [
        b'\0title\r\nmember;score;date\r\n"a""b";1.234,5;14/03/2026 6:00 PM +09:00\n\'=a;-1;3 days ago',
        b'\0{"member": "a\\"", "score": -1.5, "time": "Sat, 14 Mar 2026 18:00:00.5 GMT"}\n',
        b"\3" + "member,score,time\n민수,1,2026년 3월 1일 오후 3:00".encode("utf-16"),
    ],
}


def run_fuzzer(name, seeds, *flags, **variables):
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for n, seed in enumerate(seeds):
        (corpus / f"seed-{n}").write_bytes(seed)
    command = [BUILD / f"bin/fuzz-{name}", corpus, f"-max_total_time={SECONDS}", "-timeout=20"]
    command += [f"-artifact_prefix={BUILD}/crash-{name}-", *flags]
    done = subprocess.run(
        command, env=environment(**variables), stderr=subprocess.PIPE, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stderr[-6000:]
    print(name, re.search(r"^#\d+\s+DONE.*", done.stderr, re.M)[0])


@pytest.mark.parametrize("name", SEEDS)
def test_a_format(name):
    run_fuzzer(name, SEEDS[name])


def example(message, board, depth=0):
    """With every field set to something that may well be taken."""
    texts = {
        "board_id": board,
        "board_ids": board,
        "id": "new",
        "time_zone": "Asia/Seoul",
        "target_id": "b",
        "paths": "retention",
    }
    fields = {}
    for field in message.fields:
        if field.message_type and field.message_type.name in ("Timestamp", "Duration"):
            value = {"seconds": 1700000000 if field.name != "ttl" else 60} if depth % 2 else None
        elif field.message_type:
            value = (
                example(field.message_type, board, depth + 2 * (depth < 8))
                if field.name != "rollup" or depth % 2
                else None
            )
        elif field.type == field.TYPE_STRING and field.name.endswith("token"):
            value = base64.b64encode(b"\x0a\x20" + bytes(32)).decode() if depth % 2 else ""
        else:
            value = (
                texts.get(field.name, "a")
                if field.type == field.TYPE_STRING
                else b"x"
                if field.type == field.TYPE_BYTES
                else 1
            )
        if value is not None and (
            depth % 2 or not re.search("group_id|require_final|min_version", field.name)
        ):
            fields[field.name] = [value] if field.label == field.LABEL_REPEATED else value
    return fields


SERVICES = {
    "ranking": "RankingService|RecentService",
    "scheduler": "SnapshotService",
    "feed": "FeedService",
}


@pytest.mark.parametrize("name", SERVICES)
def test_a_servers_requests(name, tmp_path):
    lab = Lab(tmp_path)
    try:
        store = lab.redis("--maxmemory", "1gb")
        ranking, feed = lab.server("ranking", store), lab.feed(store)
        scheduler = lab.scheduler(store, ranking)
        boards = [
            Board(
                ranking, scheduler, "ADD", id=id, mode=mode, ties=3, refresh_interval=OFTEN, **DAILY
            )
            for id, mode in (("l", 1), ("s", 2))
        ]
        for board in boards:
            board.build({member: ord(member) // 2 for member in "abcdefg"})
        Board(ranking, scheduler, id="r", rollup=rollup_of(*boards), **WEEKLY)
        follow_all(feed, [(user, target) for user in "acd" for target in "be"])
        post(feed, "b", *range(40))
        methods = [
            m for m in METHODS.values() if re.fullmatch(SERVICES[name], m.containing_service.name)
        ]
        seeds = [
            bytes([n]) + Client.encode(method.name, **example(method.input_type, board, depth))
            for n, method in enumerate(methods)
            for board in "lsr"
            for depth in (0, 1)
        ]
        run_fuzzer(
            name,
            seeds,
            "-detect_leaks=0",
            ASAN_OPTIONS="detect_leaks=0",
            FUZZ_METHODS=" ".join(f"/{m.containing_service.full_name}/{m.name}" for m in methods),
            RANKFEED_LISTEN=f"127.0.0.1:{free_port()}",
            RANKFEED_REDIS=store.url,
            RANKFEED_RANKING=ranking.address,
            RANKFEED_FANOUT_THRESHOLD="3",
            RANKFEED_LOG_LEVEL="error",
        )
    finally:
        lab.close()
