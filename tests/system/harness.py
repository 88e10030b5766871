"""Real processes on loopback, and a client that is Python's own gRPC."""

import json
import os
import resource
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import grpc
import pytest
import redis
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build/sanitize"))
Code = grpc.StatusCode
REDIS_SERVER = os.environ.get("TEST_REDIS_SERVER", "redis-server")
# The servers log in as a user who may do nothing that a managed service would block.
LOGIN = "rankfeed:of-the-tests"
ACL = "+@read +@write +@scripting +@connection +@transaction -@dangerous +info +time +cluster|slots"

# What is judged by the clock needs a release build, and the machine to itself.
timed = pytest.mark.skipif(not os.environ.get("TEST_TIMED"), reason="TEST_TIMED is not set")

POOL = descriptor_pool.DescriptorPool()
for file in descriptor_pb2.FileDescriptorSet.FromString(
    (BUILD / "generated/descriptors.bin").read_bytes()
).file:
    POOL.Add(file)
FACTORY = message_factory.MessageFactory(POOL)

METHODS = {
    method.name: method
    for service in (
        "rankfeed.v1.RankingService",
        "rankfeed.v1.SnapshotService",
        "rankfeed.v1.RecentService",
        "rankfeed.v1.FeedService",
        "rankfeed.internal.v1.SourceService",
        "grpc.health.v1.Health",
    )
    for method in POOL.FindServiceByName(service).methods
}


def message_class(name):
    return FACTORY.GetPrototype(POOL.FindMessageTypeByName(name))


def environment(**variables):
    return {k: v for k, v in os.environ.items() if not k.startswith("RANKFEED_")} | variables


UNFINISHED = set()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=30):
    """Returns the first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
        return response.read().decode()


def concurrently(function, items, threads=16):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def reason_of(error):
    details = dict(error.trailing_metadata())["grpc-status-details-bin"]
    status = message_class("google.rpc.Status").FromString(details)
    assert (status.code, status.message) == (error.code().value[0], error.details())
    assert status.details[0].type_url.endswith("/google.rpc.ErrorInfo")
    return message_class("google.rpc.ErrorInfo").FromString(status.details[0].value).reason


@contextmanager
def refused(code, mentions="", reason=None):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code() == code, caught.value.details()
    assert mentions in caught.value.details()
    assert reason is None or reason_of(caught.value) == reason


class Client:
    """client.GetAround(board_id=...) calls that method."""

    def __init__(self, address, *more_options, tls=None, token=None, headers=()):
        self.address = address
        self.headers = [*headers, *[("authorization", f"Bearer {token}")] * (token is not None)]
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        if tls:
            pems = (path and path.read_bytes() for path in (tls.ca, tls.key, tls.cert))
            credentials = grpc.ssl_channel_credentials(*pems)
            self.channel = grpc.secure_channel(address, credentials, [*options, *more_options])
        else:
            self.channel = grpc.insecure_channel(address, [*options, *more_options])

    def stub(self, name, kind="unary_unary"):
        """Takes the request as bytes."""
        method = METHODS[name]
        stub = getattr(self.channel, kind)(
            f"/{method.containing_service.full_name}/{name}",
            response_deserializer=FACTORY.GetPrototype(method.output_type).FromString,
        )
        return partial(stub, metadata=self.headers) if self.headers else stub

    @staticmethod
    def encode(name, **fields):
        return FACTORY.GetPrototype(METHODS[name].input_type)(**fields).SerializeToString()

    def start(self, name, timeout=120, **fields):
        """gRPC would cancel a call whose future is dropped, so this keeps it until it is done."""
        future = self.stub(name).future(self.encode(name, **fields), timeout=timeout)
        UNFINISHED.add(future)
        future.add_done_callback(UNFINISHED.discard)
        return future

    def stream(self, name, timeout=120, **fields):
        return self.stub(name, "unary_stream")(self.encode(name, **fields), timeout=timeout)

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return lambda timeout=120, **fields: self.stub(name)(
            self.encode(name, **fields), timeout=timeout
        )


class Process:
    def __init__(self, command, log_path, **variables):
        self.log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment(**variables)
            )
        self.killed = False

    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.killed = True
        self.process.kill()
        self.process.wait()

    def stop(self):
        """A sanitizer's report, a leak's too, makes the exit status non-zero."""
        if not self.killed:
            self.process.terminate()
            try:
                assert self.process.wait(60) == 0, self.log()
            finally:
                self.kill()

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


class Redis(Process):
    def __init__(self, directory, port, *settings, tls=None, configuration=""):
        self.port, self.directory = port, directory / f"redis-{port}"
        self.url = f"redis{'s' * bool(tls)}://{LOGIN}@127.0.0.1:{port}"
        lines = ["bind 127.0.0.1", f"dir {self.directory}", f"port {0 if tls else port}"]
        if tls:
            lines += [f"tls-port {port}", "tls-replication yes", f"tls-ca-cert-file {tls.ca}"]
            lines += [f"tls-cert-file {tls.cert}", f"tls-key-file {tls.key}"]
        if "--sentinel" not in settings:
            lines += ['save ""', "repl-diskless-sync-delay 0"]
            lines.append(f"user {LOGIN.replace(':', ' on >')} ~*:{{* {ACL}")
        self.directory.mkdir(exist_ok=True)
        (self.directory / "redis.conf").write_text("\n".join([*lines, configuration]))
        command = [REDIS_SERVER, self.directory / "redis.conf", *settings]
        super().__init__(command, directory / f"redis-{port}.log")
        eventually(lambda: "Ready to accept" in self.log() or "Sentinel ID" in self.log())
        options = tls and dict(
            ssl=True, ssl_ca_certs=tls.ca, ssl_certfile=tls.cert, ssl_keyfile=tls.key
        )
        self.client = redis.Redis("127.0.0.1", port, **options or {})

    def run(self, *command):
        """Gives the reply as it came."""
        return self.client.execute_command(command[0].encode(), *command[1:])

    def keys(self, pattern):
        return sorted(self.client.keys(pattern))

    def calls(self, command):
        return self.client.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


class Server(Process, Client):
    def __init__(self, program, log_path, *flags, **variables):
        Process.__init__(self, [BUILD / "bin" / program, *flags], log_path, **variables)
        self.listening = eventually(self._listening)
        Client.__init__(self, self.listening["address"])

    def _listening(self):
        assert self.process.poll() is None, self.log()
        lines = [line for line in self.log().split("\n")[:-1] if '"listening"' in line]
        return lines and json.loads(lines[0])

    def metrics(self):
        text = fetch(f"http://{self.listening['metrics']}/metrics")
        samples = (line.rpartition(" ") for line in text.splitlines() if line[0] != "#")
        return {name: float(value) for name, _, value in samples}

    def is_sanitized(self):
        return "libasan" in Path(f"/proc/{self.process.pid}/maps").read_text()

    def capped(self):
        """At 1 GiB, but for a sanitizer, which reserves terabytes."""
        if not self.is_sanitized():
            resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        return self

    def is_serving(self):
        return self.Check().status == 1


class Lab:
    """Starts processes, and stops them all cleanly at the end."""

    def __init__(self, directory):
        self.directory = directory
        self.processes = []

    def redis(self, *settings, port=None, **options):
        self.processes.append(Redis(self.directory, port or free_port(), *settings, **options))
        return self.processes[-1]

    def server(self, name, store, *flags, listen="127.0.0.1:0", **variables):
        log_path = self.directory / f"{name}-{len(self.processes)}.log"
        usual = ["--metrics-listen", "127.0.0.1:0", "--failover-window", "200ms"]
        flags = [
            "--listen",
            listen,
            "--redis",
            getattr(store, "url", store),
            *usual,
            *map(str, flags),
        ]
        self.processes.append(Server(f"rankfeed-{name}", log_path, *flags, **variables))
        return self.processes[-1]

    def scheduler(self, store, ranking, *flags):
        return self.server("scheduler", store, "--ranking", ranking.address, *flags)

    def feed(self, store, *flags, threshold=3, inbox=10, ranking=None):
        address = ranking.address if ranking else f"127.0.0.1:{free_port()}"
        settings = ["--ranking", address, "--fanout-threshold", threshold, "--inbox-size", inbox]
        return self.server("feed", store, *settings, *flags)

    def close(self):
        if self.processes:
            try:
                self.processes.pop().stop()
            finally:
                self.close()


def command_line(*arguments, stdin=None, **servers):
    """Runs `rankfeed` against the servers given as ranking=, scheduler= and feed=."""
    variables = {f"RANKFEED_{k.upper()}": server.address for k, server in servers.items()}
    return subprocess.run(
        [BUILD / "bin/rankfeed", *map(str, arguments)],
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        env=environment(**variables),
        timeout=600,
    )


def failure_of(*flags, **variables):
    done = subprocess.run(
        [BUILD / "bin/rankfeed-ranking", "--listen", "127.0.0.1:0", *flags],
        capture_output=True,
        text=True,
        env=environment(**variables),
        timeout=30,
    )
    assert done.returncode in (1, 2) and "Sanitizer" not in done.stderr, done.stderr
    return done.stderr
