"""The scheduler: cadence, publishing, and what it leaves in Redis."""

import random
import threading
import time

import pytest
from harness import Code, concurrently, eventually, refused
from product import Board, ms_of, rows


@pytest.fixture
def own_board(lab, store):
    ranking = lab.server("ranking", store, "--snapshot-cache-mb", 1)
    return Board(ranking, lab.scheduler(store, ranking), "ADD")


def bases(store):
    return {key.split(b".")[0] for key in store.keys("*}chunk")}


def test_a_changed_board_is_refreshed_on_its_cadence_and_an_idle_one_is_not(new_board):
    board = new_board(refresh_interval={"nanos": 200_000_000})
    for count in (1, 2):
        board.submit(f"m{count}", count)
        eventually(lambda: board.page().view.total == count)
    version = board.page().view.version
    time.sleep(0.7)
    now = time.time() * 1000
    view = board.page().view
    assert view.version == version
    assert now - 1 <= ms_of(view.next_refresh_time) <= time.time() * 1000 + 200


def test_every_replica_serves_a_build_as_soon_as_it_returns(stack, board):
    for version in range(1, 8):
        start = int(time.time() * 1000)
        view = board.build({f"m{version}": 1})
        assert (view.version, view.total) == (version, version)
        assert start <= ms_of(view.as_of_time) <= time.time() * 1000
        for ranking in stack.rankings:
            assert ranking.ListEntries(board_id=board.id).view == view


def test_min_version_is_honoured(board):
    board.build({"a": 1})
    assert board.page(min_version=1).view.version == 1
    with refused(Code.FAILED_PRECONDITION, "min_version", "VERSION_NOT_PUBLISHED"):
        board.around("a", min_version=2)


def test_an_unknown_board_is_not_built(stack):
    with refused(Code.NOT_FOUND, "board_id", "BOARD_NOT_FOUND"):
        stack.scheduler.BuildSnapshot(board_id="no such board")


def test_a_board_far_larger_than_the_cache_reads_right(own_board):
    rng = random.Random(1)
    scores = {f"{rng.getrandbits(128):x}": int(rng.paretovariate(0.7)) for _ in range(80_000)}
    own_board.build(scores)
    entries = own_board.everything()
    keys = [(-e.score, ms_of(e.achieve_time), e.member_id) for e in entries]
    assert keys == sorted(keys) and {e.member_id: e.score for e in entries} == scores

    def check(seed):
        sample = sorted(rows(random.Random(seed).sample(entries, 300)))
        assert rows(own_board.ranks(*[member for _, member, _ in sample]).entries) == sample

    concurrently(check, range(16))


def test_builds_hold_each_acknowledged_member_once_while_the_board_grows(lab, store, own_board):
    """Two replicas split cells under each other, and under the scans of two schedulers."""
    boards = [own_board, Board(lab.server("ranking", store), None, "ADD", id=own_board.id)]
    boards[1].scheduler = lab.scheduler(store, boards[1].ranking)
    acknowledged, written = [], threading.Event()

    def write(board, name):
        try:
            grow(board, name)
        finally:
            written.set()

    def grow(board, name):
        for first in range(0, 90_000, 1000):
            members = [f"{name}{n}" for n in range(first, first + 1000)]
            board.load(dict.fromkeys(members, 1))
            acknowledged.extend(members)
            assert not boards[first % 2000 // 1000].ranks(*members[:50]).missing_member_ids

    def build(board):
        while not written.is_set():
            before = len(acknowledged)
            assert before <= board.build().total <= len(acknowledged) + 2000

    jobs = [
        (write, boards[0], "x"),
        (write, boards[1], "y"),
        (build, boards[0]),
        (build, boards[1]),
    ]
    concurrently(lambda job: job[0](*job[1:]), jobs)
    own_board.build()
    assert sorted(e.member_id for e in own_board.everything()) == sorted(acknowledged)


def test_a_scan_misses_and_repeats_nobody_when_cells_split_between_its_pages(lab, store, own_board):
    own_board.load({f"old{n}": 2 for n in range(150_000)})
    source = own_board.ranking.DescribeSource(board_id=own_board.id)

    def scan(between_pages):
        counts, cursor = [], 0
        while cursor or not counts:
            page = own_board.ranking.ScanSource(
                board_id=own_board.id, incarnation=source.incarnation, cursor=cursor
            )
            counts.append(int.from_bytes(page.rows[:4], "little"))
            cursor = page.cursor
            if len(counts) == 1:
                between_pages()
        return counts

    def split_without_new_members():
        """A partition splits by its member count, so overstate that and write to it."""
        key = f"rf:{{{source.incarnation}.0}}"
        store.client.setrange(key, 4, (40_000).to_bytes(4, "big"))
        while int.from_bytes(store.client.get(key)[:4], "big") < 40_000 // 32:
            own_board.load({f"old{n}": 1 for n in range(100)})

    quiet = scan(lambda: None)
    assert len(quiet) > 1
    assert scan(split_without_new_members) == quiet
    assert len(after := scan(lambda: None)) > len(quiet) and sum(after) == sum(quiet)


def test_old_snapshots_are_removed(store, own_board):
    for score in range(3):
        own_board.build({"a": score + 1})
    assert len(bases(store)) == 3
    eventually(lambda: len(bases(store)) == 1 and not store.keys("*}ledger"))
    assert rows(own_board.page().entries) == [(1, "a", 6)]


def test_a_queue_of_builds_is_shared_and_does_not_keep_old_snapshots(store, own_board):
    own_board.build({f"m{n}": n for n in range(20_000)})
    (first_base,) = bases(store)
    deadline = time.monotonic() + 7

    def keep_building(member):
        calls = 0
        while time.monotonic() < deadline:
            calls = own_board.submit(member, 1).entry.score
            own_board.build()
            assert own_board.page().view.total > 20_000
        return calls, first_base in bases(store)

    calls, first_base_kept = zip(*concurrently(keep_building, "abcdef"))
    assert not any(first_base_kept)
    assert min(calls) > max(calls) / 2
    assert own_board.page().view.version < sum(calls)


def test_callers_who_give_up_do_not_hold_up_the_cadence(lab, store):
    ranking = lab.server("ranking", store)
    board = Board(ranking, None, refresh_interval={"seconds": 1})
    board.load({f"m{n}": n for n in range(200_000)})
    scheduler = lab.scheduler(store, ranking)
    eventually(lambda: board.page().view.total == 200_000)
    board.submit("newcomer", 1)
    deadline = time.monotonic() + 20

    def pester(_):
        while board.page().view.total == 200_000:
            assert time.monotonic() < deadline
            scheduler.start("BuildSnapshot", 0.02, board_id=board.id).exception()

    concurrently(pester, range(6))


def test_a_build_is_answered_while_another_scheduler_keeps_winning(lab, store):
    ranking = lab.server("ranking", store)
    schedulers = [lab.scheduler(store, ranking) for _ in range(2)]
    board = Board(ranking, schedulers[0], refresh_interval={"nanos": 100_000_000})
    board.load({f"m{n}": n for n in range(100_000)})
    for n in range(8):
        board.scheduler = schedulers[n % 2]
        board.submit(f"new{n}", 1)
        building = board.scheduler.start("BuildSnapshot", board_id=board.id, full=n % 4 > 1)
        while not building.done():
            board.submit("m0", random.randrange(1000))
        assert building.result().view.total == 100_001 + n


def test_a_builder_that_was_given_up_for_dead_publishes_nothing_broken(
    lab, store, proxy, own_board
):
    slow = lab.scheduler(proxy, own_board.ranking)
    own_board.submit("a", 1)
    with proxy.holding(b"}chunk"):
        building = slow.start("BuildSnapshot", board_id=own_board.id)
        proxy.wait_until_caught()
        (ledger,) = store.keys("*}ledger")
        ((base, entry),) = store.client.hgetall(ledger).items()
        store.client.hset(ledger, base, entry[:1] + bytes(8) + entry[9:])
        lab.scheduler(store, own_board.ranking)
        eventually(lambda: not store.client.exists(ledger))
    assert building.result().view.version == 1
    assert rows(own_board.page().entries) == [(1, "a", 1)]
    eventually(lambda: len(bases(store)) == 1 and not store.keys(b"*" + base + b"*"))


def test_a_build_that_was_overtaken_does_not_publish(lab, store, proxy, own_board):
    slow = lab.scheduler(proxy, own_board.ranking)
    own_board.submit("a", 1)
    with proxy.holding(b"}chunk"):
        building = slow.start("BuildSnapshot", board_id=own_board.id)
        proxy.wait_until_caught()
        own_board.build({"b": 2})
    assert (building.result().view.version, building.result().view.total) == (2, 2)
    eventually(lambda: len(bases(store)) == 1)


@pytest.mark.parametrize("damage", ["delete", "overwrite"])
def test_a_damaged_snapshot_is_never_served_and_does_not_block_writes(store, own_board, damage):
    own_board.build({"a": 1, "b": 2})
    (chunk,) = store.keys("*}chunk")
    store.client.delete(chunk) if damage == "delete" else store.client.setrange(chunk, 5, "??")
    with refused(Code.UNAVAILABLE, "snapshot", "SNAPSHOT_UNREADABLE"):
        own_board.page()
    reply = own_board.submit("a", 5)
    assert (reply.entry.score, reply.entry.rank, reply.ranks_unavailable) == (6, 0, True)
    own_board.build(full=True)
    assert rows(own_board.page().entries) == [(1, "a", 6), (2, "b", 2)]
