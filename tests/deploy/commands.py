import shutil
import subprocess

COMPOSE = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
