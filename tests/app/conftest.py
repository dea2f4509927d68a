from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from evalcore.workspace.store import the_store
from tests.saving import OWNER_KEY

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    return the_store()


@pytest.fixture
def open_app(store):
    def open_app(page=None, key=OWNER_KEY, state=None, **query):
        app = AppTest.from_file(str(APP), default_timeout=60)
        app.session_state["browser_key"] = key
        for name, value in (state or {}).items():
            app.session_state[name] = value
        app.query_params.update(query)
        if page is not None:
            app.switch_page(f"pages/{page}.py")
        app.run()
        assert not app.exception
        return app

    return open_app
