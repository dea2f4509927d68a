import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests import simulated
from tests.browser import harness as h

USERS = {"owner": "owner@example.org", "colleague": "colleague@example.org", "outsider": "outsider@example.net"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    provider_port, port = h.free_port(), h.free_port()
    claims = [
        f"--user-claims={json.dumps({'sub': name, 'email': email, 'email_verified': True})}"
        for name, email in USERS.items()
    ]
    # The provider needs an older Authlib than the app, so it gets an environment of its own.
    folder, uv = tmp_path_factory.mktemp("provider"), [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, "oidc-provider-mock==0.3.4", "authlib<1.6"], check=True)
    command = [folder / "bin" / "oidc-provider-mock", "--port", str(provider_port), *claims]
    metadata = f"http://localhost:{provider_port}/.well-known/openid-configuration"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as provider:
        try:
            h.wait_until_up(metadata, provider)
            with h.Server(
                tmp_path_factory.mktemp("server"),
                port=port,
                EVALCORE_PUBLIC_URL=f"http://localhost:{port}",
                EVALCORE_OIDC_METADATA_URL=metadata,
                EVALCORE_OIDC_CLIENT_ID="evalcore",
                EVALCORE_OIDC_CLIENT_SECRET="secret",
                EVALCORE_ALLOWED_USERS="example.org",
            ) as running:
                yield running
        finally:
            provider.kill()


def sign_in(page, address, user):
    # The provider's page links a style sheet on another host.
    page.route(lambda url: "//localhost:" not in url, lambda route: route.abort())
    h.visit(page, address)
    assert page.locator("input[type=file], [data-testid=stMetric]").count() == 0
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name=user).click()
    page.locator("[data-testid=stMain] p").first.wait_for()
    h.settle(page)


def test_sign_in_guards_uploads_and_chosen_links(server, new_page, tmp_path):
    owner = new_page()
    sign_in(owner, server.url, "owner")
    h.open_file(owner, server, simulated.written(simulated.binary(), tmp_path))
    numbers, own_address = h.cards(owner), owner.url
    open_link = h.create_link(owner)
    owner.get_by_text("Only for people who sign in").click()
    h.settle(owner)
    restricted = h.create_link(owner)

    anyone = new_page()
    h.visit(anyone, open_link)
    assert h.cards(anyone) == numbers

    colleague = new_page()
    brief = restricted.replace("overview", "brief")
    sign_in(colleague, brief, "colleague")
    expect(colleague.locator("[data-testid=stMetric]")).to_have_count(len(numbers))
    colleague.goto(brief)
    assert h.brief_cards(colleague) == numbers
    h.visit(colleague, own_address)
    assert "private" in h.main_text(colleague)

    outsider = new_page()
    sign_in(outsider, restricted, "outsider")
    expect(outsider.get_by_text("allowed address")).to_be_visible()
    assert outsider.request.get(brief, max_redirects=0).status == 307
    h.visit(outsider, server.url)
    assert "may not upload" in h.main_text(outsider)

    elsewhere = new_page()
    sign_in(elsewhere, server.url, "owner")
    h.go_to(elsewhere, "Library")
    assert "predictions.csv" in h.main_text(elsewhere)
