"""The command line: a whole board out and in again, and the time that a command takes."""

import os
import subprocess
import time
from statistics import median

import boards
from measure import Bench
from sides import Side

COMMANDS = 50


def time_command(bench: Bench, side: Side, name: str, *arguments: str) -> None:
    start = time.monotonic()
    with subprocess.Popen(
        side.command_for(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        peak = 0
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"`rankfeed {' '.join(arguments)}` failed")
    bench.report.add_bound(
        name, time.monotonic() - start, " s", None, f"the command peaks at {peak >> 20} MiB"
    )


def resident_bytes(pid: int) -> int:
    with open(f"/proc/{pid}/statm") as pages:
        return int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def time_start(bench: Bench, side: Side) -> None:
    seconds = []
    for _ in range(max(int(COMMANDS * bench.scale), 2)):
        start = time.monotonic()
        side.command_line("around", "board", "player:1")
        seconds.append(time.monotonic() - start)
    note = f"the slowest of {len(seconds)}: {1e3 * max(seconds):.0f} ms"
    bench.report.add_bound(
        "`rankfeed around`, from start to exit", 1e3 * median(seconds), " ms", 50, note
    )


def time_command_line(bench: Bench, members: int) -> None:
    with bench.lab.rankfeed() as side:
        boards.prepare(bench, side, members)
        time_start(bench, side)
        for name, kind, flags in [
            ("out.csv", "CSV without metadata", ("--no-metadata",)),
            ("out.jsonl.gz", "gzipped JSON Lines without metadata", ("--no-metadata",)),
            ("out.csv", "CSV", ()),
        ]:
            path = str(bench.lab.directory / name)
            time_command(
                bench,
                side,
                f"Export of {members:,} rows as {kind}",
                "export",
                "scores",
                "board",
                path,
                *flags,
            )
    with bench.lab.rankfeed() as side:
        boards.create(side, "1d")
        time_command(
            bench, side, "Import of that file", "import", "scores", "board", path, "--no-snapshot"
        )
