"""More than a server can take. It must stay small, refuse quickly, and serve again at once."""

import os
import resource
import socket
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from statistics import fmean, median

import grpc
import pytest
from harness import Client, Code, concurrently, eventually, reason_of, refused, timed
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


def test_calls_that_would_be_late_are_refused(lab, store):
    ranking = lab.server("ranking", store, "--redis-timeout", "5m")
    board = Board(ranking, None, mode="MODE_LIVE")
    request = ranking.encode("GetRanks", board_id=board.id, member_ids=["x" * 128] * 8000)
    with store.frozen():
        calls = [ranking.stub("GetRanks").future(request, timeout=8) for _ in range(60)]
        eventually(lambda: sum(call.done() for call in calls) >= 20)
        assert {reason_of(call) for call in calls if call.done()} == {"OVERLOADED"}
    assert Counter(call.code() for call in calls)[Code.OK] >= 16


def test_a_request_of_a_gibibyte_is_not_taken_in(lab, store):
    ranking = lab.server("ranking", store, **FORGETFUL).capped()
    with refused(Code.RESOURCE_EXHAUSTED):
        Client(ranking.address).stub("GetRanks")(bytes(1024 * MIB))
    # Until it has let go of that memory, gRPC may turn connections away.
    eventually(lambda: not ranking.start("Check").exception())
    assert peak_memory(ranking) < 700 * MIB and ranking.is_serving()


def test_a_compressed_request_is_refused_without_being_inflated(lab, store):
    ranking = lab.server("ranking", store, **FORGETFUL).capped()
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


@pytest.mark.parametrize("method", ["ListEntries", "ExportEntries"])
def test_replies_that_are_never_read_are_dropped_past_a_limit(lab, store, method):
    ranking = lab.server("ranking", store, **FORGETFUL)
    board = Board(ranking, None, mode="MODE_LIVE")
    board.load({f"m{n}": n for n in range(1000)}, metadata=bytes(1024))
    stalled = Client(ranking.address, ("grpc.http2.bdp_probe", 0))
    fields = {"board_id": board.id, "with_metadata": True}
    fields |= {"page_size": 1000} if method == "ListEntries" else {}
    calls = []
    for _ in range(30):
        calls += [stalled.stream(method, **fields) for _ in range(10)]
        assert len(board.page(page_size=1000, with_metadata=True).entries) == 1000
    with refused(Code.CANCELLED):
        list(calls[0])
    assert len(next(calls[-1]).entries) == 1000
    assert all(call.cancel() for call in calls[-100:-1])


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


def confine(pid, cores):
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), cores)


@pytest.fixture
def apart(lab):
    """Gives the load a core of its own, or it would take the servers' time as it grew."""
    cores = sorted(os.sched_getaffinity(0))

    def separate():
        for each in lab.processes:
            confine(each.process.pid, cores[:1])
        confine(os.getpid(), cores[1:])

    yield separate
    confine(os.getpid(), cores)


def capacity(call, count=300):
    start = time.monotonic()
    concurrently(lambda _: call(), range(count), threads=8)
    return count / (time.monotonic() - start)


def flood(begin, rate, seconds):
    """Returns the calls offered and those answered in time, a second, and each refusal's wait."""
    answers = []

    def send(began):
        begin().add_done_callback(lambda f: answers.append((f.code(), began, time.monotonic())))

    start, count = time.monotonic(), int(rate * seconds)
    for n in range(count):
        time.sleep(max(start + n / rate - time.monotonic(), 0))
        send(time.monotonic())
    end = time.monotonic()
    eventually(lambda: len(answers) == count)
    assert end - start < 1.1 * seconds
    useful = sum(code == Code.OK and done < end for code, _, done in answers)
    waits = [done - began for code, began, done in answers if code == Code.RESOURCE_EXHAUSTED]
    assert len(waits) > 0.8 * count
    return count / (end - start), useful / (end - start), waits


@timed
@pytest.mark.parametrize("kind", ["live reads", "snapshot reads", "writes"])
def test_at_ten_times_capacity_most_of_it_is_still_used(lab, store, apart, kind):
    """A machine's speed drifts, so floods alternate with measures of the peak."""
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(store, ranking), "ADD", mode=1 + (kind != "live reads"))
    members = [f"m{n}" for n in range(4000 if kind == "snapshot reads" else 1000)]
    board.build({member: n for n, member in enumerate(members)})
    method, fields = "GetRanks", {"board_id": board.id, "member_ids": members}
    if kind == "writes":
        rows = [{"board_id": board.id, "member_id": member, "score": 1} for member in members]
        method, fields = "BatchSubmitScores", {"submissions": rows}
    request = ranking.encode(method, **fields)
    apart()
    call = ranking.channel.unary_unary(f"/rankfeed.v1.RankingService/{method}")

    peaks, floods = [capacity(lambda: call(request))], []
    for _ in range(6):
        floods.append(flood(lambda: call.future(request, timeout=1), 10 * fmean(peaks), 4))
        call(request, timeout=0.2)
        peaks.append(capacity(lambda: call(request)))
    offers, answers, waits = zip(*floods)
    peak, offered, useful = fmean(peaks), fmean(offers), fmean(answers)
    wait = median(chain(*waits))
    print(
        f"{kind}: peak {peak:.0f}/s, offered {offered:.0f}/s, useful {useful:.0f}/s,",
        f"refused in {1000 * wait:.0f} ms, {peak_memory(ranking) // MIB} MiB",
    )
    assert useful > 0.8 * peak and wait < 0.1
    assert fmean(peaks[1:]) > 0.7 * peaks[0], "the floods left it slower"
