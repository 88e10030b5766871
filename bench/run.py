"""Times Rankfeed beside the recipe. docs/performance.md explains the method."""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

from command_line import time_command_line
from curves import time_curves
from fame import time_fame
from feed import time_feed
from growth import time_growth
from live import time_live
from measure import Bench
from methods import time_methods
from ranking import time_ranking
from report import Report
from rollup import time_rollup
from sides import FSYNC, Lab
from sizing import measure_sizes
from snapshots import time_snapshots
from threshold import time_threshold
from wide import time_huge, time_wide

PARTS = {
    "ranking": time_ranking,
    "live": time_live,
    "rollup": time_rollup,
    "methods": time_methods,
    "snapshots": time_snapshots,
    "growth": time_growth,
    "sizing": measure_sizes,
    "command-line": time_command_line,
    "curves": time_curves,
    "wide": time_wide,
    "huge": time_huge,
}
FEED_PARTS = {"feed": time_feed, "fame": time_fame, "threshold": time_threshold}
PARTS |= FEED_PARTS
QUICK = {
    "only": "ranking,live,rollup,feed",
    "members": 500_000,
    "users": 20_000,
    "rounds": 1,
    "scale": 0.1,
}


def part_names(text: str) -> list[str]:
    if not set(text.split(",")) <= set(PARTS):
        raise argparse.ArgumentTypeError(f"the parts are {', '.join(PARTS)}")
    return text.split(",")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("programs", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "--only", type=part_names, default=",".join(PARTS), metavar="PARTS", help="which to run"
    )
    parser.add_argument("--members", type=int, default=10_000_000, help="on the board")
    parser.add_argument("--users", type=int, default=1_000_000, help="of the generated feeds")
    parser.add_argument(
        "--graph", type=Path, help="a CSV of real follows (user,target) to time too"
    )
    parser.add_argument("--plots", type=Path, metavar="DIRECTORY", help="where to draw the charts")
    parser.add_argument("--rounds", type=int, default=5, help="of each workload")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the calls in a round")
    parser.add_argument("--seed", type=int, default=random.randrange(2**31), help="for all data")
    parser.add_argument("--fsync", action="store_true", help="with AOF and appendfsync always")
    parser.add_argument("--quick", action="store_true", help="small and rough, in under 3 minutes")
    if parser.parse_args().quick:
        parser.set_defaults(**QUICK)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    settings = FSYNC if arguments.fsync else []
    report = Report()
    redis = subprocess.check_output(["redis-server", "--version"], text=True).split(" sha=")[0]
    print(
        f"Seed {arguments.seed}, {os.cpu_count()} cores, {redis}. Pairs are Rankfeed / the recipe."
    )
    with tempfile.TemporaryDirectory(prefix="rankfeed-bench-") as scratch:
        lab = Lab(arguments.programs, Path(scratch), settings)
        bench = Bench(lab, report, arguments.seed, arguments.rounds, arguments.scale)
        bench.real_graph, bench.plots = arguments.graph, arguments.plots
        for name in arguments.only:
            size = arguments.users if name in FEED_PARTS else arguments.members
            print(f"{name}: {size:,}", flush=True)
            PARTS[name](bench, size)
    print(f"\n{report}")


if __name__ == "__main__":
    main()
