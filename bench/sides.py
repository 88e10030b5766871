"""The two contenders, each on a private Redis with the same settings."""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

CLUSTER_NODES = 3
LONGEST_WAIT_SECONDS = 300
FSYNC = ["--appendonly", "yes", "--appendfsync", "always"]


@dataclass
class Side:
    """Running processes, and the addresses at which they serve."""

    programs: Path
    stack: ExitStack
    redis_url: str = ""
    redis_port: int = 0
    redis_pids: list[int] = field(default_factory=list)
    server_flags: tuple[str, ...] = ()
    client_flags: tuple[str, ...] = ()
    service_pids: dict[str, int] = field(default_factory=dict)
    ranking: str = ""
    scheduler: str = ""
    feed: str = ""

    def start_redis(self, directory: Path, settings: list[str]) -> None:
        self.redis_port = free_port()
        self.redis_url = f"redis://127.0.0.1:{self.redis_port}"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.redis_port)]
        command += ["--dir", str(directory), "--logfile", "redis.log", "--save", "", *settings]
        self.redis_pids.append(self._spawn(command).pid)
        wait_until(lambda: self.redis("PING") == "PONG", "Redis did not start")

    def start_cluster(self, directory: Path, settings: list[str]) -> None:
        nodes = []
        for n in range(CLUSTER_NODES):
            own = ["--cluster-config-file", f"nodes{n}.conf", "--cluster-port", str(free_port())]
            own += ["--appenddirname", f"aof{n}"]
            self.start_redis(directory, [*settings, "--cluster-enabled", "yes", *own])
            nodes.append(replace(self))
        addresses = [f"127.0.0.1:{node.redis_port}" for node in nodes]
        self.redis("--cluster", "create", *addresses, "--cluster-yes")
        wait_until(
            lambda: all("cluster_state:ok" in node.redis("CLUSTER", "INFO") for node in nodes),
            "the Cluster did not form",
        )
        self.redis_url = f"redis+cluster://{addresses[0]}"

    def start_service(self, program: str, *flags: str) -> str:
        """Returns its address."""
        command = [str(self.programs / program), "--listen", "127.0.0.1:0", *flags]
        command += ["--redis", self.redis_url, "--redis-timeout", "10m", *self.server_flags]
        process = self._spawn(command)
        assert process.stderr
        entry = json.loads(process.stderr.readline())
        if entry["message"] != "listening":
            raise RuntimeError(f"{program} did not start: {entry}")
        self.service_pids[entry["address"]] = process.pid
        return str(entry["address"])

    def start_scheduler(self) -> None:
        self.scheduler = self.start_service("rankfeed-scheduler", "--ranking", self.ranking)

    def stop_service(self, address: str) -> None:
        os.kill(self.service_pids.pop(address), signal.SIGTERM)

    def peak_memory(self, address: str) -> int:
        return process_peak_memory(self.service_pids[address])

    def percent_of_core(self, address: str, seconds: float) -> float:
        before = process_cpu_seconds(self.service_pids[address])
        time.sleep(seconds)
        return 100 * (process_cpu_seconds(self.service_pids[address]) - before) / seconds

    def redis_bytes(self) -> int:
        return int(self.redis_info("used_memory"))

    def redis(self, *command: str) -> str:
        return subprocess.run(
            ["redis-cli", "-h", "127.0.0.1", "-p", str(self.redis_port), *command],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        ).stdout.strip()

    def redis_count(self, command: str) -> int:
        """For polling while reads are timed: starting a program would hold them up."""
        with socket.create_connection(("127.0.0.1", self.redis_port)) as connection:
            connection.sendall(f"{command}\r\n".encode())
            return int(connection.recv(64).removeprefix(b":"))

    def redis_info(self, name: str) -> str:
        lines = self.redis("INFO").splitlines()
        return next(line.partition(":")[2] for line in lines if line.startswith(name + ":"))

    def slow_commands_us(self) -> list[int]:
        """Emptying the log can itself be slow, and is the benchmark's doing."""
        entries = json.loads(self.redis("--json", "SLOWLOG", "GET", "-1"))
        return [entry[2] for entry in entries if entry[3][0] != "SLOWLOG"]

    def command_for(self, *arguments: str) -> list[str]:
        addresses = {"ranking": self.ranking, "scheduler": self.scheduler, "feed": self.feed}
        flags = [f"--{name}={address}" for name, address in addresses.items() if address]
        return [str(self.programs / "rankfeed"), *arguments, *flags, *self.client_flags]

    def command_line(self, *arguments: str) -> str:
        return subprocess.check_output(self.command_for(*arguments), text=True)

    def cpu_seconds(self) -> tuple[float, float]:
        """What Redis has used so far, and what it and all the services have."""
        redis = sum(map(process_cpu_seconds, self.redis_pids))
        return redis, redis + sum(map(process_cpu_seconds, self.service_pids.values()))

    def _spawn(self, command: list[str]) -> "subprocess.Popen[str]":
        environment = {k: v for k, v in os.environ.items() if not k.startswith("RANKFEED_")}
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], bool], failure: str, pause: float = 0.05) -> None:
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(failure)
        time.sleep(pause)


def process_peak_memory(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def process_cpu_seconds(pid: int) -> float:
    """User and system time of all threads: the counter behind /proc/PID/stat, unrounded."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class Lab:
    """Where sides are started."""

    programs: Path
    directory: Path
    redis_settings: list[str]

    @contextmanager
    def side(self, cluster: bool = False) -> Iterator[Side]:
        with ExitStack() as stack:
            directory = stack.enter_context(tempfile.TemporaryDirectory(dir=self.directory))
            side = Side(self.programs, stack)
            start = side.start_cluster if cluster else side.start_redis
            start(Path(directory), self.redis_settings)
            yield side

    @contextmanager
    def rankfeed(self) -> Iterator[Side]:
        """Only ranking runs at first."""
        with self.side() as ours:
            ours.ranking = ours.start_service("rankfeed-ranking")
            yield ours

    @contextmanager
    def contenders(self) -> Iterator[tuple[Side, Side]]:
        with self.rankfeed() as ours, self.side() as recipe:
            recipe.ranking = recipe.start_service("rankfeed-recipe", "--key-prefix", "")
            recipe.scheduler = recipe.feed = recipe.ranking
            yield ours, recipe
