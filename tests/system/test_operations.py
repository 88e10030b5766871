"""What docs/operations.md tells an operator to do."""

import re
import shutil
import subprocess

from cluster import Cluster
from harness import BUILD, ROOT, Client, environment, eventually, free_port
from product import Board, follow_all, post, settle, whole_feed
from traffic import Traffic


def test_a_rolling_restart_fails_no_call_from_a_client_with_the_documented_policy(lab, store):
    names = ("ranking", "scheduler", "feed")
    addresses = {name: [f"127.0.0.1:{free_port()}" for _ in range(2)] for name in names}
    targets = {name: "ipv4:" + ",".join(addresses[name]) for name in names}

    def start(name, address):
        flags = [] if name == "ranking" else ["--ranking", targets["ranking"]]
        flags += ["--fanout-threshold", 3] * (name == "feed")
        return lab.server(name, store, *flags, "--max-connection-age", "1s", listen=address)

    def has_been_called(server):
        return any(name.startswith("rankfeed_calls_total") for name in server.metrics())

    servers = {(name, at): start(name, at) for name in names for at in addresses[name]}
    policy = ("grpc.service_config", (ROOT / "deploy/service-config.json").read_text())
    traffic = Traffic(*(Client(targets[name], policy) for name in names))
    with traffic.running():
        for (name, address), server in servers.items():
            server.stop()
            traffic.wait_for_more()
            replacement = start(name, address)
            eventually(lambda: has_been_called(replacement))


def test_at_shutdown_a_server_is_not_ready_but_serves_through_its_delay(lab, store):
    server = lab.server(
        "ranking", store, "--shutdown-delay", "2s", "--health-listen", "127.0.0.1:0"
    )
    probes = Client(server.listening["health"])
    server.process.terminate()
    eventually(lambda: probes.Check().status == 2)
    assert probes.Check(service="liveness").status == 1
    assert Board(Client(server.address), None).submit("a", 1).changed
    assert server.process.wait(30) == 0


def test_liveness_does_not_depend_on_redis(lab):
    server = lab.server("feed", f"redis+cluster://127.0.0.1:{free_port()}")
    assert (server.Check().status, server.Check(service="liveness").status) == (2, 1)


def run_documented(step, directory, node):
    """Runs the manual's commands that begin with the comment `step`."""
    manual = (ROOT / "docs/operations.md").read_text()
    commands = re.search(rf"^# {step}.*?(?=\n\n|\n```)", manual, re.M | re.S)[0]
    variables = environment(REDIS=f"redis://127.0.0.1:{node.port}", DATA=str(node.directory))
    subprocess.run(["bash", "-ec", commands], cwd=directory, env=variables, check=True)


def fill(lab, store):
    ranking, feed = lab.server("ranking", store), lab.feed(store)
    scheduler = lab.scheduler(store, ranking)
    for id in ("open", "final"):
        Board(ranking, scheduler, "ADD", id=id).build({f"m{n}": n for n in range(3000)})
    scheduler.FinalizePeriod(board_id="final", force=True)
    follow_all(feed, [("reader", "a")])
    post(feed, "a", 1, 2)
    settle(feed)
    return ranking, scheduler, feed


def contents(ranking, scheduler, feed):
    boards = [Board(ranking, scheduler, "ADD", id=id) for id in ("open", "final")]
    boards[0].build()
    return [b.everything() for b in boards], boards[1].finals(), whole_feed(feed, "reader")


def restore(lab, node, directory, *settings):
    shutil.rmtree(node.directory)
    node.directory.mkdir()
    run_documented("Restore", directory, node)
    return lab.redis(*settings, port=node.port)


def test_a_backup_that_is_restored_under_running_services_is_what_they_serve(lab):
    durable = ("--appendonly", "yes", "--appendfsync", "always")
    store = lab.redis(*durable)
    ranking, scheduler, feed = servers = fill(lab, store)
    before = contents(*servers)
    run_documented("Back up", lab.directory, store)
    ranking.SubmitScore(board_id="open", member_id="late", score=9000)
    scheduler.AmendFinal(board_id="final", disqualify_member_ids=["m1"])
    post(feed, "a", 3)
    settle(feed)
    assert contents(*servers) != before

    store.kill()
    store = restore(lab, store, lab.directory, *durable)
    eventually(lambda: all(server.is_serving() for server in servers))
    assert contents(*servers) == before
    post(feed, "a", 4)
    settle(feed)
    store.kill()
    lab.redis(*durable, port=store.port)
    eventually(feed.is_serving)
    assert whole_feed(feed, "reader") == ["4", "2", "1"]


def test_a_cluster_is_backed_up_and_restored_node_by_node(lab):
    cluster = Cluster(lab)
    servers = fill(lab, cluster)
    before = contents(*servers)
    for server in reversed(servers):
        server.stop()
    for node in cluster.nodes:
        (lab.directory / f"backup-{node.port}").mkdir()
        run_documented("Back up", lab.directory / f"backup-{node.port}", node)
        shutil.copy(node.directory / "nodes.conf", lab.directory / f"backup-{node.port}")
        node.kill()

    for n, node in enumerate(cluster.nodes):
        backup = lab.directory / f"backup-{node.port}"
        settings = ["--cluster-enabled", "yes", "--cluster-port", str(node.bus_port)]
        settings += ["--cluster-config-file", backup / "nodes.conf", "--appendonly", "yes"]
        cluster.nodes[n] = restore(lab, node, backup, *settings)
    eventually(cluster.is_whole)
    ranking = lab.server("ranking", cluster)
    assert contents(ranking, lab.scheduler(cluster, ranking), lab.feed(cluster)) == before


def test_the_installed_programs_and_protos_work_outside_the_checkout(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True)
    protos = [
        path.relative_to(tmp_path / "include") for path in (tmp_path / "include").rglob("*.proto")
    ]
    assert (tmp_path / "share/doc/rankfeed/examples/c/../../proto/rankfeed/v1/board.proto").exists()
    subprocess.run(["protoc", "-o/dev/null", *protos], cwd=tmp_path / "include", check=True)
    assert len(protos) == len(list((ROOT / "proto/rankfeed/v1").iterdir()))
    command = [tmp_path / "bin/rankfeed", "up", "--data", tmp_path / "data"]
    command += [f"--{name}=127.0.0.1:{free_port()}" for name in ("ranking", "scheduler", "feed")]
    with subprocess.Popen(command, cwd="/", env=environment(), stdout=subprocess.PIPE) as up:
        first_line = up.stdout.readline()
        up.terminate()
    assert b"Rankfeed is up" in first_line and up.returncode == 0
