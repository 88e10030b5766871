"""The command line, as someone at a terminal uses it."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager

from harness import BUILD, ROOT, command_line, environment

MISUSED, NOT_FOUND, REFUSED, NOT_ALLOWED, UNAVAILABLE = range(2, 7)


class Terminal:
    def __init__(self, ranking, scheduler, feed):
        self.ranking, self.scheduler, self.feed = ranking, scheduler, feed
        self.servers = {"ranking": ranking, "scheduler": scheduler, "feed": feed}
        self.variables = environment(
            PATH=f"{BUILD}/bin:{environment()['PATH']}",
            **{f"RANKFEED_{name.upper()}": each.address for name, each in self.servers.items()},
        )

    def __call__(self, *arguments, status=0, stdin=None):
        """Gives the output, or after a failure the error."""
        done = command_line(*arguments, stdin=stdin, **self.servers)
        assert done.returncode == status and "Sanitizer" not in done.stderr, done.stderr
        return done.stderr if status else done.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def start(self, *arguments, **options):
        command = [BUILD / "bin/rankfeed", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "encoding": "utf-8"} | options
        return subprocess.Popen(command, env=self.variables, **options)

    @contextmanager
    def until_ctrl_c(self, *arguments):
        with self.start(*arguments) as process:
            try:
                yield process.stdout
            finally:
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 0

    @contextmanager
    def console(self, *flags):
        with self.until_ctrl_c("console", "--port", 0, *flags) as output:
            yield re.search(r"http://\S+", output.readline())[0]

    def shell(self, script, directory, **variables):
        """The usual addresses in the script stand for these servers'."""
        for port, server in enumerate(self.servers.values(), 7410):
            script = script.replace(f"127.0.0.1:{port}", server.address)
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=directory,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return done.stdout


def commands_in(page, mentioning):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return [block for block in blocks if re.search(mentioning, block, re.M)]
