"""A live board beside a sorted set, which has neither tie-breaks nor exact int64."""

import boards
from measure import Bench, Load


def time_live(bench: Bench, snapshot_members: int) -> None:
    members = max(snapshot_members // 10, 100)
    with bench.lab.contenders() as sides:
        sides[0].start_scheduler()
        boards.create(sides[0], "10s", "live")
        for path in boards.score_files(bench, members):
            for side in sides:
                boards.import_file(side, path)
        boards.finish_rehash(sides[1], members)
        for name, workload in [
            ("`GetAround`", "around"),
            ("`SubmitScore`", "submit"),
            ("top 100", "top"),
        ]:
            rounds = bench.alternate(sides, Load(workload, "ranking", members, 40_000))
            bench.report.add_cost(f"Live board of {members:,}: {name}", rounds, (None, 0.75))
