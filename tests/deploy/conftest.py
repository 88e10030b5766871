import shutil

import pytest
from commands import run
from harness import ROOT


@pytest.fixture(scope="session")
def images():
    assert shutil.which("docker"), "these tests need Docker"
    for target, tag in (
        ("package", "rankfeed-package"),
        ("redis", "rankfeed-redis"),
        ("prometheus", "rankfeed-prometheus"),
        ("rankfeed", "rankfeed"),
    ):
        options = ["--network", "host", "--file", "deploy/Dockerfile", "--target", target]
        run("docker", "build", *options, "--tag", tag, ".", cwd=ROOT)
