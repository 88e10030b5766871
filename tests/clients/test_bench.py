import subprocess
import sys

from harness import BUILD, ROOT


def test_the_benchmark_runs_and_both_sides_answer_rightly():
    """Its figures mean nothing at this size."""
    flags = ["--members", "2000", "--users", "1000", "--rounds", "1", "--scale", "0.005"]
    command = [sys.executable, ROOT / "bench/run.py", BUILD / "bin", *flags]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr
    for row in (
        "just before a fold",
        "Live board",
        "Rollup of",
        "EraseMember",
        "idle boards",
        "Each post",
        "Export of",
        "under backlog",
        "idle watchers",
        "Pure push",
        "One hot member",
        "Calls a second",
    ):
        assert any(line.startswith("| ") and row in line for line in done.stdout.splitlines())
