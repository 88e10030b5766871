"""Every other method on a small board and on a large one, to show what grows with it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

import boards
from measure import Bench, Load, run
from sides import Side, wait_until
from stalls import time_board_stall

# In an order in which each finds what it needs. The second number is how many calls go at once.
CALLS = [
    ("`ListEntries`, 100 from anywhere, with metadata", "deep", 3000, 64),
    ("`ExportEntries`, 100 from anywhere", "export", 3000, 64),
    ("`CountEntries`, 10 scores", "count", 10_000, 64),
    ("`UpdateGroup`, 50 ids", "update-group", 3000, 64),
    ("`GetGroup`", "get-group", 10_000, 64),
    ("`ListEntries` of a group", "list-group", 3000, 64),
    ("`DeleteGroup`", "delete-group", 100, 64),
    ("`AddRecent`, `ListRecent`, `RemoveRecent` and `ClearRecent`", "recents", 3000, 64),
    ("`GetBoard`, `ListBoards` and `ListPeriods`", "describe", 3000, 64),
    ("`ListSnapshots` and `ListFinals`", "list-snapshots", 3000, 64),
    ("`UpdateBoard`", "update-board", 40, 8),
    ("`HideMember` and `UnhideMember`", "hide", 3000, 64),
    ("`RemoveEntry`", "remove", 1000, 64),
]
BY_SCHEDULER = {"list-snapshots", "finalize", "amend"}
GROUPS = 100


def load_for(bench: Bench, workload: str, members: int, calls: int = 1, at_once: int = 1) -> Load:
    service = "scheduler" if workload in BY_SCHEDULER else "ranking"
    load = bench.scaled(Load(workload, service, members, calls, 1, (f"--in-flight={at_once}",)))
    return replace(load, calls=max(load.calls, GROUPS)) if "group" in workload else load


def time_calls(bench: Bench, side: Side, members: int) -> Iterator[str]:
    for _, workload, calls, at_once in CALLS:
        load = load_for(bench, workload, members, calls, at_once)
        yield f"{run(side, load, bench.next_seed()).total_us:,.0f} µs"
    yield time_erasing(bench, side, members)
    yield from time_whole_board(bench, side, members)


def time_erasing(bench: Bench, side: Side, members: int) -> str:
    """The scheduler lets up to 512 wait for more, so a fifth of its work may be left out."""
    snapshot = side.redis("KEYS", "rf:{*}snapshot")
    scrubs = snapshot.removesuffix("snapshot") + "scrubs"

    def await_scheduler(side: Side) -> None:
        while int(side.redis("HSTRLEN", snapshot, "erasing")) > 0 or (
            int(side.redis("SCARD", scrubs)) >= 512
        ):
            time.sleep(0.1)

    load = replace(load_for(bench, "erase", members, 2560, 64), aftermath=await_scheduler)
    return f"{run(side, load, bench.next_seed()).total_us:,.0f} µs"


def time_whole_board(bench: Bench, side: Side, members: int) -> list[str]:
    """These read or delete every row, so they are given in wall time."""
    side.command_line("snapshot", "build", "board", "--full")
    seconds = [
        run(side, load_for(bench, name, members), bench.next_seed()).seconds
        for name in ("finalize", "amend")
    ]
    erasing = time_erasing(bench, side, members)
    start = time.monotonic()
    delete(bench, side, members)
    return [erasing, *(f"{each:.2f} s" for each in (*seconds, time.monotonic() - start))]


def delete(bench: Bench, side: Side, members: int, board: str = "board") -> None:
    run(
        side,
        replace(load_for(bench, "delete-board", members), flags=("--board", board)),
        bench.next_seed(),
    )
    wait_until(lambda: not side.redis_count("SCARD rf:{boards}deleted"), "the board stays", 0.1)


def time_methods(bench: Bench, members: int) -> None:
    small = max(members // 1000, 1000)
    kinds = [
        ("snapshot", small),
        ("snapshot", members),
        ("live", small),
        ("live", max(members // 10, small)),
    ]
    with ExitStack() as stack:
        columns = []
        for mode, size in kinds:
            side = stack.enter_context(bench.lab.rankfeed())
            boards.prepare(bench, side, size, mode=mode)
            boards.warm(bench, side, size)
            columns.append(time_calls(bench, side, size))
        # A row at a time, so that the machine's drift does not pass for growth.
        rows = list(zip(*columns))
    names = [name for name, *_ in CALLS] + [
        "`EraseMember`, with the scheduler's work",
        "The same from a final",
        "`FinalizePeriod`",
        "`AmendFinal`",
        "`DeleteBoard`, until it is all gone",
    ]
    heading = ["Method", *(f"{mode.title()}, {size:,}" for mode, size in kinds)]
    bench.report.add_table(heading, [[name, *row] for name, row in zip(names, rows)])
    time_stalls(bench, members)


def time_stalls(bench: Bench, members: int) -> None:
    """Each can be done once, so a smaller board beside it is read."""
    read_members = max(members // 10, 100)
    with bench.lab.rankfeed() as side:
        side.command_line(
            "board",
            "create",
            "large",
            "--operation=add",
            "--mode=snapshot",
            "--refresh-interval=1d",
        )
        for path in boards.score_files(bench, members):
            side.command_line("import", "scores", "large", str(path), "--no-snapshot")
        boards.prepare(bench, side, read_members)
        finalize = replace(load_for(bench, "finalize", members), flags=("--board", "large"))
        for name, work in [
            ("finalizing", lambda: run(side, finalize, bench.next_seed())),
            ("deleting", lambda: delete(bench, side, members, "large")),
        ]:
            time_board_stall(bench, side, read_members, name, lambda: None, work, rounds=1)
