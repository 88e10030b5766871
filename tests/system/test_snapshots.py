"""Building snapshots, and what that leaves in Redis."""

import random
import threading
import time

from harness import Code, concurrently, eventually, refused
from product import OFTEN, Board, ms_of, rows, stored_bases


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


def test_a_board_far_larger_than_the_cache_reads_right(store, own_board):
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
    fetches = store.calls("getrange")
    own_board.everything()
    assert store.calls("getrange") - fetches > 80, "more than 1 MiB of it was kept"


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
            assert before <= board.build(full=True).total <= len(acknowledged) + 2000

    jobs = [
        (write, boards[0], "x"),
        (write, boards[1], "y"),
        (build, boards[0]),
        (build, boards[1]),
    ]
    concurrently(lambda job: job[0](*job[1:]), jobs)
    own_board.build()
    assert sorted(e.member_id for e in own_board.everything()) == sorted(acknowledged)


def test_a_scan_misses_and_repeats_nobody_however_it_is_sliced(lab, store, own_board):
    own_board.load({f"old{n}": 2 for n in range(30_000)})
    subject = own_board.ranking.FindSource(board_id=own_board.id).source.subject

    def scan(bits):
        pages = [
            own_board.ranking.ScanSource(subject=subject, bits=bits, slice=slice)
            for slice in range(1 << bits)
        ]
        return [int.from_bytes(page.rows[:4], "little") for page in pages]

    quiet = {bits: scan(bits) for bits in (0, 2, 4, 6, 11)}
    assert {sum(counts) for counts in quiet.values()} == {30_000}
    # A partition splits by its member count, so overstate that and write to it.
    (key,) = store.keys("*.00}0:")
    store.client.setrange(key, 4, (10_000).to_bytes(4, "big"))
    writer = Board(lab.server("ranking", store), None, "ADD", id=own_board.id)
    while int.from_bytes(store.client.get(key)[:4], "big") < 10_000 // 32:
        writer.load({f"old{n}": 1 for n in range(100)})
        assert scan(4) == quiet[4]
    assert scan(11) == quiet[11]


def test_old_bases_and_their_deltas_are_removed(store, own_board):
    for score in range(3):
        own_board.build({"a": score + 1}, full=True)
        own_board.build({"b": 1})
    assert len(stored_bases(store)) == 3
    eventually(lambda: len(stored_bases(store)) == 1)
    assert rows(own_board.page().entries) == [(1, "a", 6), (2, "b", 3)]


def test_a_refresh_stores_and_reads_only_what_changed(store, own_board):
    own_board.build({f"m{n}": n for n in range(50_000)})
    before, scans = own_board.snapshot(), store.calls("hgetall")
    own_board.build({"m7": 100_000, "newcomer": 5})
    after = own_board.snapshot()
    assert (before.delta_count, after.delta_count) == (0, 1)
    assert after.size_bytes - before.size_bytes == after.delta_bytes < 200
    assert store.calls("hgetall") - scans < 10
    assert (after.view.total, rows(own_board.page(page_size=1).entries)) == (
        50_001,
        [(1, "m7", 100_007)],
    )


def test_a_build_with_no_change_is_a_new_version_without_a_delta(board):
    assert board.build().version == 1
    first = board.build({"a": 1})
    second = board.build()
    assert (first.version, second.version, board.snapshot().delta_count) == (2, 3, 1)
    assert ms_of(second.as_of_time) > ms_of(first.as_of_time)


def test_deltas_are_folded_without_a_scan_or_a_new_version(lab, store):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(store, ranking))
    board.build({f"m{n}": n for n in range(20_000)})
    (first_base,), scans = stored_bases(store), store.calls("hgetall")
    view = board.build({f"m{n}": -n for n in range(0, 20_000, 4)})
    assert board.snapshot().delta_count == 1
    before = board.everything()
    eventually(lambda: board.snapshot().delta_count == 0)
    eventually(lambda: first_base not in stored_bases(store))
    assert board.everything() == before and board.page().view.version == view.version
    assert store.calls("hgetall") - scans < 20


def test_a_replica_that_is_crowded_by_deltas_has_them_folded_early(lab, store, own_board):
    own_board.build({f"{n:0128x}"[::-1]: n for n in range(30_000)})
    own_board.build({f"m{n}": n for n in range(6000)})
    snapshot = own_board.snapshot()
    assert snapshot.delta_count == 1 and snapshot.delta_bytes < snapshot.size_bytes / 20
    eventually(lambda: own_board.page().view.total and own_board.snapshot().delta_count == 0)


def test_many_changes_are_published_in_slices(store, own_board):
    def wide(n):
        return f"{n:0128x}"[::-1]

    own_board.build({wide(n): n for n in range(120_000)})
    own_board.build({wide(n): 1 for n in range(0, 120_000, 30)})
    deltas = store.keys("*}[0-9]*.[0-9]*")
    assert len(deltas) == 2 and max(map(store.client.strlen, deltas)) < 600_000
    assert own_board.score(wide(119_970)) == own_board.page().entries[29].score == 119_971


def test_a_queue_of_builds_is_shared_and_does_not_keep_old_snapshots(store, own_board):
    own_board.build({f"m{n}": n for n in range(20_000)})
    (first_base,) = stored_bases(store)
    deadline = time.monotonic() + 7

    def keep_building(member):
        calls = 0
        while time.monotonic() < deadline:
            calls = own_board.submit(member, 1).entry.score
            own_board.build(full=True)
            assert own_board.page().view.total > 20_000
        return calls, first_base in stored_bases(store)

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


def test_either_scheduler_answers_for_a_busy_board(lab, store):
    ranking = lab.server("ranking", store)
    schedulers = [lab.scheduler(store, ranking) for _ in range(2)]
    board = Board(ranking, schedulers[0], refresh_interval=OFTEN)
    board.load({f"m{n}": n for n in range(100_000)})
    for n in range(8):
        board.scheduler = schedulers[n % 2]
        board.submit(f"new{n}", 1)
        building = board.scheduler.start("BuildSnapshot", board_id=board.id, full=n % 4 > 1)
        while not building.done():
            board.submit("m0", random.randrange(1000))
        assert building.result().view.total == 100_001 + n


def test_snapshots_are_listed_in_pages(lab, store):
    ranking = lab.server("ranking", store)
    scheduler = lab.scheduler(store, ranking)
    boards = [Board(ranking, scheduler, id=id) for id in ("a", "b", "{c}", "민수", "민수2")]
    view = boards[1].build({"x": 1, "y": 2})
    listed, token = [], ""
    while token or not listed:
        page = scheduler.ListSnapshots(page_size=2, page_token=token)
        listed, token = listed + list(page.snapshots), page.next_page_token
    assert [snapshot.board_id for snapshot in listed] == [board.id for board in boards]
    assert [snapshot.view.version for snapshot in listed] == [0, 1, 0, 0, 0]
    built = listed[1]
    assert built.view == view and built.size_bytes > 0 and not built.last_error
    assert 100 <= ms_of(built.age) <= time.time() * 1000 - ms_of(view.as_of_time)
    assert built.HasField("build_duration") and built.HasField("base_build_duration")
    with refused(Code.INVALID_ARGUMENT, "page_token"):
        scheduler.ListSnapshots(page_token=ranking.ListBoards(page_size=1).next_page_token)


def test_min_version_does_not_wait_for_the_lease(stack, board):
    for version in range(1, 6):
        building = stack.scheduler.start("BuildSnapshot", board_id=board.id)
        eventually(lambda: board.page() and board.snapshot().view.version == version)
        assert board.page(min_version=version).view.version == building.result().view.version


def test_a_replica_fetches_a_folded_base_before_it_switches(lab, store):
    ranking = lab.server("ranking", store)
    board = Board(ranking, lab.scheduler(store, ranking))
    board.build({f"m{n}": n for n in range(20_000)})
    board.everything()
    board.build({f"m{n}": -n for n in range(0, 20_000, 4)})
    eventually(lambda: board.page() and board.snapshot().delta_count == 0)
    time.sleep(0.15)
    fetches = store.calls("getrange")
    assert len(board.everything()) == 20_000
    assert store.calls("getrange") - fetches < 5


def test_boards_whose_deltas_do_not_fit_together_are_folded(store, own_board):
    boards = [Board(own_board.ranking, own_board.scheduler) for _ in range(10)]
    for members in (["a"], range(1800)):
        concurrently(lambda board: board.build({f"m{n}": 1 for n in members}), boards)
    assert {board.snapshot().delta_count for board in boards} == {1}
    eventually(lambda: min(board.page() and board.snapshot().delta_count for board in boards) == 0)
