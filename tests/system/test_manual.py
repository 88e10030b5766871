"""The commands in the README and the guide, as they stand there."""

from terminal import commands_in


def test_the_readme(own_run, tmp_path):
    (commands,) = commands_in("README.md", "^rankfeed ")
    output = " ".join(own_run.shell(commands, tmp_path).split())
    assert "1 red 395.5 2 green 390.0 < 3 blue 387.5" in output and "Champion!" in output


def test_the_guide(own_run, lab, tmp_path):
    old = lab.redis()
    old.client.zadd("points", {"red": 100, "blue": 80})
    commands = "".join(commands_in("docs/guide.md", "^rankfeed "))
    output = own_run.shell(commands, tmp_path, OLD_REDIS=f"redis://127.0.0.1:{old.port}")
    assert "1 red 30 <" in " ".join(output.split()) and "1 red 120 2 blue 80" in " ".join(
        output.split()
    )
    assert (tmp_path / "winners.csv").read_text().splitlines()[1].startswith("1,cheater,9999")
    assert [entry["member_id"] for entry in own_run.json("top", "cup")["entries"]] == ["red"]
