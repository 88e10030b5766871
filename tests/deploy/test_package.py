"""Installing, on a system that has nothing else of the project's."""

from commands import run
from harness import ROOT, environment

DEMO = "rankfeed demo --players 10000"


def test_the_demo_runs_from_the_package(images, tmp_path):
    mount = ["--volume", f"{tmp_path}:/out", "--rm", "--network", "host"]
    run("docker", "run", *mount, "rankfeed-package", "sh", "-c", "cp build/*.deb /out")
    install = "apt-get update && apt-get install --yes /out/*.deb"
    script = f"{install} && test -f /usr/include/rankfeed/v1/ranking.proto && {DEMO}"
    assert "delivered by pull" in run(
        "docker", "run", *mount, "debian:trixie-slim", "sh", "-c", script
    )


def test_the_demo_runs_once_installed_from_a_clone_that_is_then_deleted(tmp_path):
    script = f"""
        git clone --quiet file://{ROOT} clone
        clone/dev build
        cmake --install clone/build --prefix installed
        rm -rf clone
        installed/bin/{DEMO}
    """
    assert "delivered by pull" in run("bash", "-ec", script, cwd=tmp_path, env=environment())
