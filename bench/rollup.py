"""A week from its days, beside ZUNIONSTORE."""

import boards
from measure import Bench, seconds_for
from stalls import time_board_stall

DAYS = [f"--at=2022-08-{day}T12:00:00Z" for day in range(15, 22)]
ROUNDS = 3


def time_rollup(bench: Bench, snapshot_members: int) -> None:
    members = max(snapshot_members // 10, 100)
    with bench.lab.contenders() as (ours, recipe):
        boards.prepare(bench, ours, members)
        periodic = ["--time-zone=UTC", "--refresh-interval=1d"]
        ours.command_line(
            "board",
            "create",
            "days",
            "--operation=add",
            "--mode=snapshot",
            "--period=day",
            *periodic,
        )
        for day in DAYS:
            for path in boards.score_files(bench, members):
                ours.command_line("import", "scores", "days", str(path), day, "--no-snapshot")
                recipe.command_line("import", "scores", day[5:], str(path), "--no-snapshot")
        ours.command_line("board", "create", "week", "--rollup-of=days", "--period=week", *periodic)

        def roll_up() -> None:
            built = ours.command_line("snapshot", "build", "week", "--full", DAYS[0])
            assert built.startswith(f"{members} members")

        def unite() -> None:
            keys = [day[5:] for day in DAYS]
            assert recipe.redis("ZUNIONSTORE", "week", str(len(keys)), *keys) == str(members)

        rounds = []
        for _ in range(ROUNDS):
            rounds.append((seconds_for(roll_up), seconds_for(unite)))
            recipe.redis("DEL", "week")
        bench.report.add_other(f"Rollup of 7 days of {members:,}, wall time", "s", rounds, 4)
        time_board_stall(bench, ours, members, "rolling up", lambda: None, roll_up)
