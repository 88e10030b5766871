"""The Compose files, on a real engine. They use ports 7410 to 7422, and 9090."""

import json
import re
import shlex
from contextlib import contextmanager
from urllib.parse import quote

from commands import COMPOSE, run
from harness import ROOT, Client, command_line, eventually, fetch
from product import whole_feed
from traffic import Traffic

PORTS = {"ranking": 7410, "scheduler": 7411, "feed": 7412}
UP = ("up", "--no-build", "--wait")


@contextmanager
def project(*options):
    def compose(*arguments):
        return run(*COMPOSE, "--project-name", "rankfeed-test", *options, *arguments, cwd=ROOT)

    try:
        compose(*UP)
        yield compose
    finally:
        compose("down", "--volumes")


def client(service, offset=0):
    return Client(f"127.0.0.1:{PORTS[service] + offset}")


def what_the_demo_left():
    around = client("ranking").GetAround(board_id="demo-season", member_id="demo:2")
    return list(around.entries), around.view.total, whole_feed(client("feed"), "demo:2")


def check_that_the_demo_runs_and_its_data_survives(compose):
    done = command_line("demo", "--running", "--players", 50_000)
    assert done.returncode == 0 and "delivered by pull" in done.stdout, done.stderr
    before = what_the_demo_left()
    assert before[1] == 50_000 and len(before[2]) == 4
    compose("down")
    compose(*UP)
    assert what_the_demo_left() == before


def query(expression):
    reply = json.loads(fetch(f"http://127.0.0.1:9090/api/v1/query?query={quote(expression)}"))
    return [float(sample["value"][1]) for sample in reply["data"]["result"]]


def test_the_stack_is_confined_and_keeps_its_data_and_prometheus_sees_it(images, tmp_path):
    with project("--profile", "metrics") as compose:
        for container in json.loads(run("docker", "inspect", *compose("ps", "--quiet").split())):
            assert container["Config"]["User"] not in ("", "0", "root")
            bindings = sum((container["HostConfig"]["PortBindings"] or {}).values(), [])
            assert {binding["HostIp"] for binding in bindings} <= {"127.0.0.1"}
        check_that_the_demo_runs_and_its_data_survives(compose)
        assert "demo:1" in compose("exec", "-T", "ranking", "rankfeed", "top", "demo-season")

        before = what_the_demo_left()
        manual = (ROOT / "docs/operations.md").read_text()
        recipe = "".join(
            re.findall(r"^# (?:Save the volume|Restore\. This).*?(?=```)", manual, re.M | re.S)
        )
        own = shlex.join([*COMPOSE, "-p", "rankfeed-test", "-f", f"{ROOT}/docker-compose.yml"])
        run(
            "bash",
            "-ec",
            recipe.replace("docker compose", f"{own} --profile metrics"),
            cwd=tmp_path,
        )
        compose(*UP)
        assert what_the_demo_left() == before

        eventually(lambda: query("sum(rankfeed_redis_up)") == [3], seconds=60)
        dashboard = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())
        for target in (t for panel in dashboard["panels"] for t in panel.get("targets", [])):
            if 'code!="OK"' not in target["expr"]:
                eventually(lambda: query(target["expr"].replace("$__rate_interval", "5m")), 60)


def test_the_cluster_keeps_its_data_and_is_restarted_under_load(images):
    with project("-f", "docker-compose.yml", "-f", "deploy/compose/cluster.yml") as compose:
        check_that_the_demo_runs_and_its_data_survives(compose)
        policy = ("grpc.service_config", (ROOT / "deploy/service-config.json").read_text())
        traffic = Traffic(
            *(Client(f"ipv4:127.0.0.1:{p},127.0.0.1:{p + 10}", policy) for p in PORTS.values())
        )
        with traffic.running():
            for service in PORTS:
                for replica in (service, f"{service}-2"):
                    compose(*UP, "--no-deps", "--force-recreate", replica)
                    traffic.wait_for_more()
