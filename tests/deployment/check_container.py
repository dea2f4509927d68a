"""The Dockerfile, built and run for real. `make test-container` runs this; it needs port 8501.

It uses Docker if an engine answers, else buildah, as root. BASE names another base image, and BUILD_OPTIONS adds
options to the build.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests import simulated
from tests.browser import harness as h

ROOT = Path(__file__).parents[2]
IMAGE, URL, USER_ID = "evalcore-check", "http://localhost:8501", 10001
BUILD = [
    *(["--build-arg", f"BASE={os.environ['BASE']}"] if "BASE" in os.environ else []),
    *shlex.split(os.environ.get("BUILD_OPTIONS", "")),
    *("-t", IMAGE, ROOT),
]


def run(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


class Docker:
    def __init__(self, folder):
        run("docker", "build", *BUILD)
        self.config, self.volume = json.loads(run("docker", "inspect", IMAGE))[0]["Config"], f"{IMAGE}-{os.getpid()}"

    @contextmanager
    def container(self):
        name = run("docker", "create", "-p", "127.0.0.1:8501:8501", "-v", f"{self.volume}:/data", IMAGE)
        try:
            yield ["docker", "start", "--attach", name], ["docker", "exec", name]
        finally:
            run("docker", "rm", "--force", name)

    def clean_up(self):
        run("docker", "volume", "rm", self.volume)


class Buildah:
    def __init__(self, folder):
        os.environ.update(BUILDAH_ISOLATION="chroot", STORAGE_DRIVER="vfs")
        run("buildah", "build", "--format", "docker", *BUILD)
        self.config, self.volume = (
            json.loads(run("buildah", "inspect", "--type", "image", IMAGE))["Docker"]["config"],
            folder,
        )
        os.chown(folder, USER_ID, USER_ID)

    @contextmanager
    def container(self):
        name = run("buildah", "from", "--pull-never", IMAGE)
        run("buildah", "config", "--volume", "/data-", name)  # else buildah mounts its own volume over ours
        inside = ["buildah", "run", "-v", f"{self.volume}:/data", name, "--"]
        try:
            yield [*inside, *self.config["Cmd"]], inside
        finally:
            run("buildah", "rm", name)

    def clean_up(self):
        run("buildah", "rmi", IMAGE)


@contextmanager
def serving(engine):
    with engine.container() as (start, inside), subprocess.Popen(start, start_new_session=True) as process:
        try:
            h.wait_until_up(f"{URL}/_stcore/health", process)
            assert run(*inside, "id", "-u") == str(USER_ID)
            run(*inside, *engine.config["Healthcheck"]["Test"][1:])
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def test_a_link_survives_a_new_container(tmp_path, new_page):
    has_docker = shutil.which("docker") and subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    (tmp_path / "data").mkdir()
    engine = (Docker if has_docker else Buildah)(tmp_path / "data")
    owner, viewer = new_page(), new_page()
    try:
        with serving(engine):
            h.visit(owner, URL)
            h.upload(owner, simulated.written(simulated.binary(), tmp_path))
            owner.locator(".js-plotly-plot").wait_for()
            numbers, link = h.cards(owner), h.create_link(owner)
        with serving(engine):
            h.visit(viewer, link)
            assert h.cards(viewer) == numbers
    finally:
        engine.clean_up()
