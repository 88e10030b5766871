"""The two contenders, each on a private Redis with the same settings."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Side:
    """Running processes, and the addresses at which they serve."""

    programs: Path
    stack: ExitStack
    redis_port: int = 0
    redis_pid: int = 0
    service_pids: list[int] = field(default_factory=list)
    ranking: str = ""
    scheduler: str = ""
    feed: str = ""

    def start_redis(self, directory: Path, settings: list[str]) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.redis_port = probe.getsockname()[1]
        directory.mkdir()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.redis_port)]
        command += ["--dir", str(directory), "--logfile", "redis.log", "--save", "", *settings]
        self.redis_pid = self._spawn(command).pid
        deadline = time.monotonic() + 10
        while self.redis("PING") != "PONG":
            if time.monotonic() > deadline:
                raise RuntimeError("Redis did not start")
            time.sleep(0.05)

    def start_service(self, program: str, *flags: str) -> str:
        """Returns its address."""
        command = [str(self.programs / program), "--listen", "127.0.0.1:0", *flags]
        command += ["--redis", f"redis://127.0.0.1:{self.redis_port}", "--redis-timeout", "10m"]
        process = self._spawn(command)
        self.service_pids.append(process.pid)
        assert process.stderr
        entry = json.loads(process.stderr.readline())
        if entry["message"] != "listening":
            raise RuntimeError(f"{program} did not start: {entry}")
        return str(entry["address"])

    def redis(self, *command: str) -> str:
        return subprocess.run(
            ["redis-cli", "-h", "127.0.0.1", "-p", str(self.redis_port), *command],
            capture_output=True,
            text=True,
            check=False,
        ).stdout.strip()

    def redis_info(self, name: str) -> str:
        lines = self.redis("INFO").splitlines()
        return next(line.partition(":")[2] for line in lines if line.startswith(name + ":"))

    def command_line(self, *arguments: str) -> None:
        addresses = ["--ranking", self.ranking, "--scheduler", self.scheduler, "--feed", self.feed]
        command = [str(self.programs / "rankfeed"), *arguments, *addresses]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    def cpu_seconds(self) -> tuple[float, float]:
        """What Redis has used so far, and what it and all the services have."""
        redis = process_cpu_seconds(self.redis_pid)
        return redis, redis + sum(map(process_cpu_seconds, self.service_pids))

    def _spawn(self, command: list[str]) -> "subprocess.Popen[str]":
        environment = {k: v for k, v in os.environ.items() if not k.startswith("RANKFEED_")}
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process


def process_cpu_seconds(pid: int) -> float:
    """User and system time of all threads: the counter behind /proc/PID/stat, unrounded."""
    return time.clock_gettime(~pid << 3 | 2)


@contextmanager
def contenders(
    programs: Path, directory: Path, settings: list[str], threshold: int
) -> Iterator[tuple[Side, Side]]:
    """Yields Rankfeed and the recipe."""
    directory.mkdir()
    with ExitStack() as stack:
        ours = Side(programs, stack)
        ours.start_redis(directory / "rankfeed", settings)
        ours.ranking = ours.start_service("rankfeed-ranking")
        ours.scheduler = ours.start_service("rankfeed-scheduler", "--ranking", ours.ranking)
        ours.feed = ours.start_service(
            "rankfeed-feed", "--ranking", ours.ranking, "--fanout-threshold", str(threshold)
        )
        recipe = Side(programs, stack)
        recipe.start_redis(directory / "recipe", settings)
        recipe.ranking = recipe.start_service("rankfeed-recipe", "--key-prefix", "")
        recipe.scheduler = recipe.feed = recipe.ranking
        yield ours, recipe
