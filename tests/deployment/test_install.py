"""The app as installed outside the checkout. Its dependencies are borrowed from this environment, to save time."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser import harness as h

ROOT = Path(__file__).parents[2]
SHIPPED = ("evalcore", "pages", ".streamlit", "app.py", "serve.py", "pyproject.toml", "README.md", ".gitignore")
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout.strip()


def wheel(source):
    run(*UV, "build", source)
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init", "--quiet"], ["add", "."], [*author, "commit", "--quiet", "-m", "Test"]):
        run("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


def assert_app_is_whole(page, url):
    h.visit(page, url)
    h.press(page, "Open")
    page.locator(".js-plotly-plot").wait_for()
    h.go_to(page, "Threshold")
    page.get_by_role("slider").wait_for()
    assert page.locator(".stApp").evaluate("app => getComputedStyle(app).color") == "rgb(29, 35, 43)"
    page.goto(h.create_link(page, "brief"))
    page.get_by_text("Try another threshold").click()
    page.get_by_role("slider").wait_for()


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_has_its_pages_theme_and_examples(tmp_path, new_page, package):
    source, environment = tmp_path / "source", tmp_path / "environment"
    source.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run(*UV, "venv", "--python", sys.executable, environment)
    run(*UV, "pip", "install", "--python", environment, "--no-deps", package(source))
    shutil.rmtree(source)
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    found = run(environment / "bin" / "python", "-c", "import evalcore; print(evalcore.__file__)", cwd=tmp_path)
    assert Path(found).is_relative_to(packages)
    with h.Server(tmp_path, command=[environment / "bin" / "evalcore"]) as server:
        assert_app_is_whole(new_page(), server.url)


def test_plain_streamlit_runs_the_checkout(tmp_path, new_page, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path))
    url = f"http://localhost:{(port := h.free_port())}"
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen(command, cwd=ROOT) as process:
        try:
            h.wait_until_up(url, process)
            assert_app_is_whole(new_page(), url)
        finally:
            process.kill()
