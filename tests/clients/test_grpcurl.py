import subprocess

import pytest
from harness import METHODS


def grpcurl(*arguments):
    command = ["grpcurl", "-plaintext", "-max-time", "20", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def test_grpcurl_lists_describes_and_calls_every_method_by_reflection(run):
    called = set()
    for server in run.servers.values():
        for service in grpcurl(server.address, "list")[1].split():
            for method in grpcurl(server.address, "list", service)[1].split():
                name = method.rpartition(".")[2]
                assert f"rpc {name} (" in grpcurl(server.address, "describe", method)[1]
                endless = ["-max-time", "1"] * (name == "Watch")
                status, output = grpcurl(*endless, "-d", "{}", server.address, method)
                if name == "Watch":
                    assert "SERVING" in output
                elif status and "google.rpc.ErrorInfo" not in output or "Unimplemented" in output:
                    pytest.fail(f"{method}: {output}")
                called.add(name)
    assert called == {*METHODS, "ServerReflectionInfo"}
