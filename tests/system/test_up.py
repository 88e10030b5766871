"""`rankfeed up` and `rankfeed demo`."""

import signal
import subprocess
from pathlib import Path

from harness import BUILD, Client, command_line, environment, eventually, free_port
from product import Board


class Up:
    def __init__(self, directory):
        addresses = {name: f"127.0.0.1:{free_port()}" for name in ("ranking", "scheduler", "feed")}
        flags = [f"--{name}={address}" for name, address in addresses.items()]
        self.process = subprocess.Popen(
            [BUILD / "bin/rankfeed", "up", "--data", directory, *flags],
            stdout=subprocess.PIPE,
            text=True,
            env=environment(),
        )
        assert "is up" in self.process.stdout.readline()
        self.board = Board(Client(addresses["ranking"]), Client(addresses["scheduler"]), id="kept")
        pid = self.process.pid
        self.children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    def children_alive(self):
        def alive(pid):
            try:
                return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
            except OSError:
                return False

        return sum(map(alive, self.children))


def test_up_keeps_its_data_and_leaves_no_process(tmp_path, request):
    first = Up(tmp_path)
    request.addfinalizer(first.process.kill)
    assert first.children_alive() == 4
    first.board.build({"a": 7})
    assert "another" in command_line("up", "--data", tmp_path).stderr
    first.process.send_signal(signal.SIGINT)
    assert first.process.wait(30) == 0 and first.children_alive() == 0

    second = Up(tmp_path)
    request.addfinalizer(second.process.kill)
    assert second.board.page().entries[0].score == 7
    second.process.kill()
    eventually(lambda: second.children_alive() == 0)


def test_the_demo_shows_a_jump_and_a_ranked_feed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = command_line("demo", "--players", 5000)
    assert (done.returncode, done.stderr) == (0, "")
    assert "demo:2 has 90100: rank" in done.stdout and "delivered by pull" in done.stdout
    assert "demo:1 1 Still at the top" in " ".join(done.stdout.split())
    assert not list(tmp_path.iterdir())
