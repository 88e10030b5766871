"""The manifests, against a real API server. With no kubelet, Docker runs their containers."""

import base64
import json
import shutil
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest
import yaml
from commands import COMPOSE, run
from harness import ROOT, Client, Process, environment, eventually, fetch, free_port
from product import Board, post


@pytest.fixture
def manifests(tmp_path):
    copy = shutil.copytree(
        ROOT / "deploy/kubernetes", tmp_path / "manifests", ignore=shutil.ignore_patterns("secrets")
    )
    run(copy / "make-secrets", env=environment(RANKFEED_REDIS="redis://redis:6379"))
    return list(yaml.safe_load_all(run("kustomize", "build", copy)))


@pytest.fixture
def kubectl(tmp_path):
    etcd, peers, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
    key, tokens = tmp_path / "accounts.key", tmp_path / "tokens.csv"
    run("openssl", "genrsa", "-out", key)
    tokens.write_text("of-the-tests,tester,1,system:masters\n")
    commands = [
        f"etcd --data-dir {tmp_path}/etcd --listen-client-urls {etcd}"
        f" --advertise-client-urls {etcd}"
        f" --listen-peer-urls http://127.0.0.1:{peers}",
        f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --secure-port {port}"
        f" --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir {tmp_path}"
        f" --token-auth-file {tokens} --service-account-issuer https://localhost"
        f" --service-account-key-file {key} --service-account-signing-key-file {key}"
        " --service-cluster-ip-range 10.0.0.0/24 --disable-admission-plugins ServiceAccount",
    ]
    processes = [Process(c.split(), tmp_path / f"{c.split()[0]}.log") for c in commands]

    def kubectl(*arguments, objects=()):
        command = ["kubectl", "--kubeconfig", "/dev/null", "--server", f"https://localhost:{port}"]
        command += ["--token", "of-the-tests", "--insecure-skip-tls-verify", *arguments]
        text = yaml.safe_dump_all(objects)
        return subprocess.run(command, input=text, capture_output=True, text=True)

    try:
        eventually(lambda: kubectl("get", "--raw", "/readyz").stdout == "ok", seconds=90)
        yield kubectl
    finally:
        for process in processes:
            process.kill()


def of_kind(manifests, kind):
    return {each["metadata"]["name"]: each for each in manifests if each["kind"] == kind}


def test_an_api_server_accepts_them_and_their_pods_are_restricted(manifests, kubectl):
    apply = ("apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-f", "-")
    done = kubectl(*apply, objects=manifests)
    assert done.returncode == 0, done.stderr
    deployments = of_kind(manifests, "Deployment")
    for name, deployment in deployments.items():
        pod = {"apiVersion": "v1", "kind": "Pod", **deployment["spec"]["template"]}
        pod["metadata"] |= {"name": name, "namespace": "rankfeed"}
        assert (done := kubectl(*apply, objects=[pod])).returncode == 0, done.stderr
        pod["metadata"]["name"] += "-root"
        del pod["spec"]["securityContext"]
        assert "PodSecurity" in kubectl(*apply, objects=[pod]).stderr

    assert len(deployments) == 3
    for name in deployments:
        service, budget, scaler = (
            of_kind(manifests, kind)[name]["spec"]
            for kind in ("Service", "PodDisruptionBudget", "HorizontalPodAutoscaler")
        )
        assert service["clusterIP"] == "None" and scaler["scaleTargetRef"]["name"] == name
        for labels in (service["selector"], budget["selector"]["matchLabels"]):
            selector = ",".join(f"{key}={value}" for key, value in labels.items())
            selected = kubectl("get", "pods", "-n", "rankfeed", "-l", selector, "-o", "name")
            assert selected.stdout.split() == [f"pod/{name}"]


def compose_service(deployment, secrets, volume):
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    variables = {each["name"]: each["value"] for each in container["env"]}
    for source in container["envFrom"]:
        variables |= secrets[source["secretRef"]["name"]]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert container["readinessProbe"]["grpc"]["port"] == ports["health"]
    return {
        "image": "rankfeed",
        "command": container["command"],
        "environment": variables
        | {"RANKFEED_MAX_CONNECTION_AGE": "2s", "RANKFEED_SHUTDOWN_DELAY": "0s"},
        "read_only": True,
        "cap_drop": ["ALL"],
        "volumes": [f"{volume}:{container['volumeMounts'][0]['mountPath']}:ro"],
        "ports": [f"127.0.0.1::{port}" for port in ports.values()],
    }


def test_their_containers_work_together_and_find_a_new_replica(images, manifests, tmp_path):
    secrets = {
        name: {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
        for name, secret in of_kind(manifests, "Secret").items()
    }
    (volume := tmp_path / "volume").mkdir()
    for name, text in (secrets["rankfeed-tokens"] | secrets["rankfeed-tls"]).items():
        (volume / name).write_text(text)
    deployments = of_kind(manifests, "Deployment")
    services = {name: compose_service(each, secrets, volume) for name, each in deployments.items()}
    services["redis"] = {"image": "rankfeed-redis", "command": ["--protected-mode", "no"]}
    # A container has no name in DNS until it runs, and until then callers are told to retry.
    for name in deployments:
        services[name]["depends_on"] = ["redis" if "ranking" in name else "rankfeed-ranking"]
    (tmp_path / "compose.json").write_text(json.dumps({"services": services}))

    def compose(*arguments):
        return run(*COMPOSE, "-p", "rankfeed-test", "-f", tmp_path / "compose.json", *arguments)

    def address(service, port, index=1):
        return compose("port", "--index", index, f"rankfeed-{service}", port).strip()

    try:
        compose("up", "--detach")
        ports = {"ranking": 7410, "scheduler": 7411, "feed": 7412}
        for service in ports:
            probes = Client(address(service, 8410))
            eventually(lambda: not probes.start("Check").exception() and probes.Check().status == 1)
        tls = SimpleNamespace(ca=volume / "ca.crt", cert=None, key=None)
        token = dict(map(str.split, (volume / "tokens").read_text().splitlines()))["admin"]
        ranking, scheduler, feed = (
            Client(address(service, port), tls=tls, token=token) for service, port in ports.items()
        )
        board = Board(ranking, scheduler)
        assert board.build({"a": 7}).total == 1
        post(feed, "a", 1)

        compose("up", "--detach", "--no-recreate", "--scale", "rankfeed-ranking=2")
        metrics = f"http://{address('ranking', 9410, index=2)}/metrics"

        def newcomer_is_called():
            assert feed.GetFollowingRanking(user_id="a", board_id=board.id).entries[0].score == 7
            with suppress(OSError):
                return 'method="GetRanks"' in fetch(metrics)

        eventually(newcomer_is_called)
    finally:
        print(compose("logs"))
        compose("down", "--timeout", "1")
