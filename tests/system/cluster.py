"""A real Redis Cluster that tests can use in place of one Redis."""

from contextlib import ExitStack, contextmanager

import redis
from harness import LOGIN, eventually, free_port

SLOTS = 16384


class ClusterClient(redis.Redis):
    """Sends a command without a key to every primary, and any other to its key's."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster

    def execute_command(self, name, *arguments, **options):
        clients = [node.client for node in self.cluster.primaries]
        if name in ("DEL", "MGET") and len(arguments) > 1:
            replies = [self.execute_command(name, key) for key in arguments]
            return sum(replies, [] if name == "MGET" else 0)
        if name in ("KEYS", "INFO", "FLUSHALL", "SCRIPT FLUSH", "CONFIG SET"):
            replies = [client.execute_command(name, *arguments, **options) for client in clients]
            if name == "INFO":
                numbers = [key for key, value in replies[0].items() if isinstance(value, int)]
                return {key: sum(reply[key] for reply in replies) for key in numbers}
            return sum(replies, []) if name == "KEYS" else replies[0]
        for client in clients:
            try:
                return client.execute_command(name, *arguments, **options)
            except redis.ResponseError as error:
                if not str(error).startswith("MOVED"):
                    raise
        raise AssertionError("no primary has the key")


class Cluster:
    def __init__(self, lab, *settings, replicas=False, tls=None):
        self.primaries = [self._node(lab, settings, tls) for _ in range(3)]
        self.replicas = [self._node(lab, settings, tls) for _ in range(3 * replicas)]
        self.nodes = self.primaries + self.replicas
        self.client = ClusterClient(self)
        seeds = ",".join(f"127.0.0.1:{node.port}" for node in self.primaries[:2])
        self.url = f"redis{'s' * bool(tls)}+cluster://{LOGIN}@{seeds}"
        for n, node in enumerate(self.primaries):
            node.run("CLUSTER", "ADDSLOTSRANGE", n * SLOTS // 3, (n + 1) * SLOTS // 3 - 1)
        for n, node in enumerate(self.nodes):
            node.run("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
            for other in self.nodes[:n]:
                node.run("CLUSTER", "MEET", "127.0.0.1", other.port, other.bus_port)
        eventually(self.is_whole)
        for primary, replica in zip(self.primaries, self.replicas):
            replica.run("CLUSTER", "REPLICATE", primary.id)
        for node in self.nodes:
            eventually(lambda: node.run("CLUSTER", "NODES").count(b"slave") == len(self.replicas))
        for replica in self.replicas:
            eventually(lambda: replica.client.info()["master_link_status"] == "up")

    @staticmethod
    def _node(lab, settings, tls):
        bus_port = free_port()
        node = lab.redis(
            *("--cluster-enabled", "yes", "--cluster-port", str(bus_port)),
            *(("--tls-cluster", "yes") if tls else ()),
            *settings,
            tls=tls,
        )
        node.bus_port, node.id = bus_port, node.run("CLUSTER", "MYID")
        return node

    def is_whole(self):
        infos = [node.run("CLUSTER", "INFO") for node in self.nodes if not node.killed]
        known = f"cluster_known_nodes:{len(self.nodes)}\r".encode()
        return all(b"cluster_state:ok" in info and known in info for info in infos)

    def keys(self, pattern):
        return sorted(self.client.keys(pattern))

    def calls(self, command):
        return sum(node.calls(command) for node in self.primaries)

    @contextmanager
    def frozen(self):
        with ExitStack() as stack:
            for node in self.nodes:
                stack.enter_context(node.frozen())
            yield

    def reset(self):
        for command in ("FLUSHALL", "SCRIPT FLUSH", "CONFIG SET maxmemory 0", "CONFIG RESETSTAT"):
            for node in self.primaries:
                node.run(*command.split())

    def move_slot(self, slot, source, target, between_keys):
        """As redis-cli does, but for the call after each few keys."""
        target.run("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source.run("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while keys := source.run("CLUSTER", "GETKEYSINSLOT", slot, 3):
            source.run("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *keys)
            between_keys()
        for node in (target, *self.primaries):
            node.run("CLUSTER", "SETSLOT", slot, "NODE", target.id)
