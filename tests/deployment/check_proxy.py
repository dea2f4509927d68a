"""The nginx configuration in the docs, run for real. `make test-proxy` runs this; it needs nginx on PATH."""

import re
import subprocess
from pathlib import Path

import pandas as pd

from tests import simulated
from tests.browser import harness as h

DOCS = Path(__file__).parents[2] / "docs" / "deployment.md"


def test_the_app_works_under_a_path_prefix(tmp_path, new_page):
    outer, inner = h.free_port(), h.free_port()
    location = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1].replace("8501", str(inner))
    scratch = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/nginx.pid; events {{}} "
        f"http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{outer}; {location} }} }}"
    )
    public = f"http://localhost:{outer}/evalcore"
    with (
        h.Server(tmp_path, port=inner, prefix="/evalcore", EVALCORE_PUBLIC_URL=public) as server,
        subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx,
    ):
        try:
            h.wait_until_up(f"{public}/_stcore/health", nginx)
            server.url = public
            owner, viewer = new_page(), new_page()
            h.open_file(owner, server, simulated.written(simulated.binary(40_000), tmp_path))
            numbers = h.cards(owner)
            h.visit(owner, owner.url.replace("overview", "mistakes"))
            with owner.expect_download() as download:
                h.press(owner, "Download CSV")
            assert len(pd.read_csv(download.value.path())) > 1_000
            link = h.create_link(owner)
            h.visit(viewer, link)
            assert link.startswith(f"{public}/overview?")
            assert h.cards(viewer) == numbers
            viewer.goto(link.replace("overview", "brief"))
            viewer.get_by_text("Try another threshold").click()
            viewer.get_by_role("slider").wait_for()
            assert h.brief_cards(viewer) == numbers
        finally:
            nginx.terminate()
