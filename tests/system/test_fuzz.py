"""Runs each target of tests/fuzz on seeded mutations, or under libFuzzer for FUZZ_SECONDS.

Corpora and crashes stay in the build directory.
"""

import base64
import os
import random
import re
import struct
import subprocess

import pytest
from harness import BUILD, METHODS, POOL, Lab, environment, free_port, message_class
from product import DAILY, OFTEN, WEEKLY, Board, follow_all, post, rollup_of

SECONDS = os.environ.get("FUZZ_SECONDS")
MUTANTS = 1000
pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/fuzz-urls").exists(), reason="this build has no fuzzers"
)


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
        b'\0title\r\nmember;score;date\r\n"a""b";1.234,5;14/03/2026 6:00 PM +09:00\n'
        b"'=a;-1;3 days ago",
        b'\0{"member": "a\\"", "score": -1.5, "time": "Sat, 14 Mar 2026 18:00:00.5 GMT"}\n',
        b"\3" + "member,score,time\n민수,1,2026년 3월 1일 오후 3:00".encode("utf-16"),
    ],
}


def mutants(seeds):
    rng = random.Random(1)
    for _ in range(MUTANTS):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            at, size = rng.randrange(len(data) + 1), rng.choice([1, 1, 1, 4])
            edits = [rng.randbytes(size), bytes(size), b"\xff" * size, b"", data[at:][:16]]
            data[at : at + size] = rng.choice(edits)
        yield data


def run_fuzzer(name, seeds, *flags, **variables):
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    inputs = [f"seed-{n}" for n in range(len(seeds) + MUTANTS)]
    for path, data in zip(inputs, [*seeds, *mutants(seeds)]):
        (corpus / path).write_bytes(data)
    search = [corpus, f"-max_total_time={SECONDS}", f"-artifact_prefix={BUILD}/crash-{name}-"]
    done = subprocess.run(
        [BUILD / f"bin/fuzz-{name}", *([*search, "-timeout=20", *flags] if SECONDS else inputs)],
        cwd=corpus,
        env=environment(**variables),
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-6000:]
    print(name, *re.findall(r"^#\d+\s+DONE.*", done.stderr, re.M))


@pytest.mark.parametrize("name", SEEDS)
def test_a_format(name):
    run_fuzzer(name, SEEDS[name])


TEXTS = {"id": "new", "time_zone": "Asia/Seoul", "target_id": "b", "paths": "retention"}
OFTEN_REFUSED = "group_id|require_final|min_version|token$|^rollup$"


def example(message, board, boldly):
    """With every field set to something that may well be taken."""
    fields = {}
    for field in message.fields:
        is_time = field.message_type and field.message_type.name in ("Timestamp", "Duration")
        if not boldly and (is_time or re.search(OFTEN_REFUSED, field.name)):
            continue
        if is_time:
            value = {"seconds": 60 if field.name == "ttl" else 1700000000}
        elif field.message_type:
            value = example(field.message_type, board, boldly)
        elif field.name.endswith("token"):
            value = base64.b64encode(b"\x0a\x20" + bytes(32)).decode()
        elif field.type == field.TYPE_STRING:
            value = board if field.name.startswith("board_id") else TEXTS.get(field.name, "a")
        else:
            value = b"x" if field.type == field.TYPE_BYTES else 1
        fields[field.name] = [value] if field.label == field.LABEL_REPEATED else value
    return fields


REFLECTION = POOL.FindServiceByName("grpc.reflection.v1.ServerReflection").methods[0]
SERVICES = {
    "ranking": "RankingService|RecentService|SourceService|Health|ServerReflection",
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
            m
            for m in [*METHODS.values(), REFLECTION]
            if re.fullmatch(SERVICES[name], m.containing_service.name)
        ]
        seeds = [
            bytes([n])
            + message_class(method.input_type.full_name)(
                **example(method.input_type, board, boldly)
            ).SerializeToString()
            for n, method in enumerate(methods)
            for board in "lsr"
            for boldly in (False, True)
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
