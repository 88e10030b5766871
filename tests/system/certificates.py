"""A certificate authority for one test."""

import subprocess
from types import SimpleNamespace


class Authority:
    def __init__(self, directory, name="authority"):
        self.directory = directory
        own = self._make(name)
        self.cert, self.key = own.cert, own.key

    def issue(self, name, hosts="IP:127.0.0.1,DNS:localhost"):
        extensions = ["-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"]
        issued = self._make(name, "-CA", self.cert, "-CAkey", self.key, *extensions)
        return SimpleNamespace(ca=self.cert, **vars(issued))

    def _make(self, name, *options):
        cert, key = (self.directory / f"{name}.{kind}" for kind in ("crt", "key"))
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
        files = ["-subj", f"/CN={name}", "-out", cert, "-keyout", key]
        subprocess.run([*command.split(), *files, *options], check=True, capture_output=True)
        return SimpleNamespace(cert=cert, key=key)
