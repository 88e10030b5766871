"""The commands of docs/clients.md and the README, on a copy of what they need."""

import shutil

import pytest
from harness import ROOT
from terminal import commands_in


@pytest.fixture
def checkout(run, tmp_path):
    for name in ("examples", "proto", "deploy"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("secrets"))
    run.shell(*commands_in("README.md", "^rankfeed "), tmp_path)
    return tmp_path


@pytest.mark.parametrize("language", ["python", "node", "c"])
def test_an_example_submits_a_score_and_shows_its_neighbours(run, checkout, language):
    (commands,) = commands_in("docs/clients.md", f"^cd examples/{language}$")
    lines = run.shell(commands, checkout).splitlines()
    assert lines[-3:] == ["1 green 4000", "2 red 3955", "3 blue 3875"]


def test_the_grpcurl_recipes(run, checkout):
    recipes = commands_in("README.md", "^grpcurl") + commands_in("docs/clients.md", "^grpcurl")
    output = run.shell("".join(recipes), checkout)
    assert '"memberId": "green"' in output and "rpc GetAround" in output and '"body"' in output
