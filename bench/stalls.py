"""How much some work holds up readers and Redis."""

import time
from collections.abc import Callable
from statistics import median

import boards
from measure import Bench, Load, steadily
from sides import Side

READ_RATE, QUIET_SECONDS, SLOWLOG_US = 5000, 5, 500


def scaled_rate(bench: Bench, rate: int) -> int:
    return max(int(rate * min(bench.scale, 1)), 100)


def time_stall(
    bench: Bench,
    side: Side,
    reading: Load,
    name: str,
    set_up: Callable[[], object],
    work: Callable[[], object],
    rounds: int = 3,
) -> None:
    rates: list[float] = []

    def read_p99_ms(during: Callable[[], object]) -> float:
        with steadily(side, reading, scaled_rate(bench, READ_RATE), bench.next_seed()) as reads:
            during()
        rates.append(reads.calls_per_second)
        return reads.p99_ms

    quiet, busy, slowest = [], [], []
    side.redis(
        "CONFIG", "SET", "slowlog-log-slower-than", str(SLOWLOG_US), "slowlog-max-len", "9999"
    )
    for _ in range(min(bench.rounds, rounds)):
        set_up()
        quiet.append(read_p99_ms(lambda: time.sleep(max(QUIET_SECONDS * bench.scale, 0.1))))
        side.redis("SLOWLOG", "RESET")
        busy.append(read_p99_ms(work))
        boards.await_grace()
        slowest.append(max(side.slow_commands_us(), default=SLOWLOG_US) / 1e3)
    ratio = median(b / q for b, q in zip(busy, quiet))
    note = f"{median(busy):.2f} ms against {median(quiet):.2f}, at {min(rates):,.0f} calls/s"
    note += f"; the worst round {max(b / q for b, q in zip(busy, quiet)):.1f}×" * (len(busy) > 1)
    bench.report.add_bound(f"Read p99 while {name}, against quiet", ratio, "×", 3, note)
    bench.report.add_bound(f"Slowest Redis command while {name}", max(slowest), " ms", 10)


def time_board_stall(
    bench: Bench,
    side: Side,
    members: int,
    name: str,
    set_up: Callable[[], object],
    work: Callable[[], object],
    rounds: int = 3,
) -> None:
    def set_up_and_warm() -> None:
        set_up()
        boards.warm(bench, side, members)

    time_stall(
        bench, side, Load("around", "ranking", members, 0), name, set_up_and_warm, work, rounds
    )
