"""More than a server can take. It must stay small, refuse quickly, and serve again at once."""

import resource
import socket
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import grpc
from harness import Client, Code, eventually, refused
from product import Board

MIB = 1 << 20
# AddressSanitizer would hold on to all that is freed.
FORGETFUL = {"ASAN_OPTIONS": "quarantine_size_mb=1"}


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def test_with_a_frozen_redis_calls_past_the_limit_are_refused_at_once(lab, store):
    ranking = lab.server("ranking", store, "--redis-timeout", "5m")
    board = Board(ranking, None, mode="MODE_LIVE")
    with store.frozen():
        calls = [
            ranking.start("GetRanks", board_id=board.id, member_ids=["a"]) for _ in range(4200)
        ]
        eventually(lambda: sum(call.done() for call in calls) == 4200 - 4096)
        assert Client(ranking.address).Check(service="liveness").status == 1
    assert Counter(call.code() for call in calls) == {Code.OK: 4096, Code.RESOURCE_EXHAUSTED: 104}
    assert board.submit("a", 1).changed


def test_large_requests_are_admitted_by_their_size(lab, store):
    ranking = lab.server("ranking", store, "--redis-timeout", "5m", **FORGETFUL)
    board = Board(ranking, None, mode="MODE_LIVE")
    request = ranking.encode(
        "GetRanks", board_id=board.id, member_ids=[f"{n:0128}" for n in range(10_000)]
    )
    with store.frozen():
        calls = []
        for _ in range(30):
            calls += [ranking.stub("GetRanks").future(request) for _ in range(10)]
            ranking.Check()
        eventually(lambda: sum(call.done() for call in calls) >= 240)
    assert Counter(call.code() for call in calls)[Code.OK] == 64 * MIB // len(request) + 1
    assert peak_memory(ranking) < 900 * MIB and board.submit("a", 1).changed


def test_a_request_of_a_gibibyte_is_not_taken_in(lab, store):
    ranking = lab.server("ranking", store, **FORGETFUL)
    with refused(Code.RESOURCE_EXHAUSTED):
        Client(ranking.address).stub("GetRanks")(bytes(1024 * MIB))
    assert peak_memory(ranking) < 700 * MIB and ranking.is_serving()


def test_a_compressed_request_is_refused_without_being_inflated(lab, store):
    ranking = lab.server("ranking", store, **FORGETFUL)
    before = peak_memory(ranking)
    with refused(Code.UNIMPLEMENTED):
        ranking.stub("GetRanks")(bytes(200 * MIB), compression=grpc.Compression.Gzip)
    assert peak_memory(ranking) < before + 50 * MIB


def test_readers_that_never_read_hold_little_and_block_nobody(lab, store):
    ranking = lab.server("ranking", store, **FORGETFUL)
    board = Board(ranking, None, mode="MODE_LIVE")
    board.load({f"{n:0100}": n for n in range(20_000)})
    stalled = Client(ranking.address, ("grpc.http2.bdp_probe", 0))
    streams = [stalled.stream("ExportEntries", board_id=board.id) for _ in range(100)]
    eventually(lambda: ranking.metrics()["rankfeed_streams"] == 100)
    assert len(board.exported()) == 20_000 and peak_memory(ranking) < 400 * MIB
    assert all(stream.cancel() for stream in streams)
    eventually(lambda: ranking.metrics()["rankfeed_streams"] == 0)


def test_thousands_of_connections_even_past_the_last_descriptor(lab, store):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    ranking = lab.server("ranking", store, **FORGETFUL)
    board = Board(ranking, None, mode="MODE_LIVE")
    host, port = ranking.address.split(":")
    resource.prlimit(ranking.process.pid, resource.RLIMIT_NOFILE, (2500, 2500))
    with ExitStack() as connections:
        for _ in range(3000):
            connections.enter_context(socket.create_connection((host, int(port))))
        time.sleep(0.5)
        assert board.submit("a", 1).changed
    assert Client(ranking.address).GetBoard(board_id=board.id, timeout=20).board.id == board.id
    assert peak_memory(ranking) < 400 * MIB
