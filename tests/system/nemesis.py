"""Two replicas of each service on one Redis or a Cluster, and the faults that befall them."""

import random
import time
from collections import Counter
from contextlib import suppress

import redis
from callers import patiently
from cluster import Cluster
from harness import Client, eventually, free_port

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
PROBES = {
    "ranking": ("GetRanks", {"board_id": "snapshot", "member_ids": list(map(str, range(50)))}),
    "scheduler": ("BuildSnapshot", {"board_id": "snapshot"}),
    "feed": ("GetFeed", {"user_id": "reader"}),
}
QUICK_TO_RECONNECT = [
    (f"grpc.{bound}_reconnect_backoff_ms", 100) for bound in ("initial", "min", "max")
]


class Nemesis:
    def __init__(self, lab, clustered, seed):
        self.lab, self.rng, self.done, self.failovers = lab, random.Random(seed), Counter(), []
        self.cluster = clustered and Cluster(
            lab,
            "--cluster-node-timeout",
            "1000",
            "--cluster-replica-validity-factor",
            "0",
            replicas=True,
        )
        self.store = self.cluster or lab.redis(*DURABLE)
        self.nodes = self.cluster.nodes if clustered else [self.store]
        self.addresses = {
            name: [f"127.0.0.1:{free_port()}" for _ in range(2)]
            for name in ("ranking", "scheduler", "feed")
        }
        self.servers = {
            (name, at): self._start(name, at)
            for name, both in self.addresses.items()
            for at in both
        }
        self.faults = [
            self.kill,
            self.freeze,
            self.cut,
            self.flush_scripts,
            self.fill_memory,
            self.freeze_redis,
        ]
        self.faults += [self.move_slot, self.fail_over] if clustered else [self.kill_redis]
        self.rare = [self.kill_primary] if clustered else []

    def _start(self, name, address):
        flags = ["--redis-timeout", "1s", "--failover-window", "10s"]
        flags += ["--ranking", "ipv4:" + ",".join(self.addresses["ranking"])] * (name != "ranking")
        flags += ["--fanout-threshold", 3, "--inbox-size", 10] * (name == "feed")
        return self.lab.server(name, self.store, *flags, listen=address)

    def clients(self):
        return [
            [Client(at, *QUICK_TO_RECONNECT) for at in both] for both in self.addresses.values()
        ]

    def strike(self, count, must_stop):
        """Every kind comes once before any comes again. The slow ones come a fifth as often."""
        for round in range(count):
            faults = self.faults + self.rare * (round % 5 == 0)
            for fault in self.rng.sample(faults, len(faults)):
                if must_stop() or sum(self.done.values()) == count:
                    return
                fault()
                self.done[fault.__name__] += 1
                time.sleep(self.rng.uniform(0, 0.4))

    def _a_while(self):
        time.sleep(self.rng.choice([0.05, 0.1, 0.2, 0.3, 1.3]))

    def _with_role(self, role):
        return self.rng.choice([node for node in self.nodes if node.run("ROLE")[0] == role])

    def await_recovery(self, place):
        """By a call of that very replica's, which needs Redis."""
        method, fields = PROBES[place[0]]
        client = Client(place[1])
        with client.channel:
            patiently(lambda: getattr(client, method)(timeout=5, **fields))

    def kill(self):
        """A restart must not be what cures it."""
        place = self.rng.choice(list(self.servers))
        self.await_recovery(place)
        self.servers[place].kill()
        self.servers[place].channel.close()
        self.servers[place] = self._start(*place)

    def freeze(self):
        """At times for longer than a lease."""
        with self.rng.choice(list(self.servers.values())).frozen():
            self._a_while() if self.rng.random() < 0.9 else time.sleep(5)

    def cut(self):
        self._with_role(b"master").run("CLIENT", "KILL", "USER", "rankfeed")

    def flush_scripts(self):
        self._with_role(b"master").run("SCRIPT", "FLUSH")

    def fill_memory(self):
        node = self._with_role(b"master")
        node.run("CONFIG", "SET", "maxmemory", 1)
        self._a_while()
        node.run("CONFIG", "SET", "maxmemory", 0)

    def freeze_redis(self):
        """On a Cluster, not for so long that it is replaced."""
        with self._with_role(b"master").frozen():
            time.sleep(0.2) if self.cluster else self._a_while()

    def _restart(self, node, *settings):
        restarted = self.lab.redis(*settings, port=node.port)
        self.nodes[self.nodes.index(node)] = restarted
        return restarted

    def kill_redis(self):
        self.store.kill()
        self.store = self._restart(self.store, *DURABLE)

    def _await_agreement(self):
        def view(node):
            return sorted(
                (first, last, owner[1], len(rest))
                for first, last, owner, *rest in node.run("CLUSTER", "SLOTS")
            )

        def agreed():
            with suppress(redis.RedisError):
                links = [
                    node.client.info("replication").get("master_link_status") for node in self.nodes
                ]
                return (
                    links.count("up") == 3
                    and len({str([v[:3] for v in view(node)]) for node in self.nodes}) == 1
                    and self.cluster.is_whole()
                )

        eventually(agreed, 60)
        self.cluster.primaries = [node for node in self.nodes if node.run("ROLE")[0] == b"master"]

    def move_slot(self):
        source, target = self.rng.sample(self.cluster.primaries, 2)
        if key := source.run("RANDOMKEY"):
            self.cluster.move_slot(
                source.run("CLUSTER", "KEYSLOT", key), source, target, lambda: None
            )
            self._await_agreement()

    def fail_over(self):
        """The kind that loses nothing."""
        replica = self._with_role(b"slave")
        while replica.run("ROLE")[0] != b"master":
            with suppress(redis.ResponseError):
                replica.run("CLUSTER", "FAILOVER")
            time.sleep(0.3)
        self._await_agreement()

    def kill_primary(self):
        primary = self._with_role(b"master")
        self.failovers.append([time.time(), float("inf")])
        primary.kill()
        eventually(
            lambda: sum(node.run("ROLE")[0] == b"master" for node in self.nodes if not node.killed)
            == 3,
            60,
        )
        self.failovers[-1][1] = time.time()
        restarted = self._restart(primary, *primary.process.args[2:])
        restarted.bus_port, restarted.id = primary.bus_port, primary.id
        self._await_agreement()
