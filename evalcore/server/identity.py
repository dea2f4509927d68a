"""Who is at the browser: their sign-in where one is set up, else a random key kept in a cookie."""

import json
import re
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

import streamlit as st
from starlette.requests import Request
from streamlit.web.server.starlette import starlette_websocket
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from evalcore import settings
from evalcore.util.messages import message
from evalcore.workspace import local_secret
from evalcore.workspace.access import Visitor

COOKIE = "evalcore_key"
_KEY = re.compile(r"[\w-]{43}", re.ASCII)

# Two first tabs each make a key, and a host may hide cookies from the server; the key in the browser then wins.
_SCRIPT = """
export default function ({ data, setTriggerValue }) {
  const stored = document.cookie.match(new RegExp(`(?:^|; )${data.name}=([\\\\w-]{43})(?:;|$)`))?.[1];
  if (stored && stored !== data.key && stored !== data.replaces) return setTriggerValue("stored", stored);
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.name}=${data.key}; Path=${data.path}; Max-Age=34560000; SameSite=Lax${secure}`;
}
"""


# Streamlit returns from the provider to the root, so a cookie carries the address across.
_RETURN_COOKIE = "evalcore_return"
_RETURN_SCRIPT = """
export default function ({ data }) {
  document.cookie = `${data.name}=${data.query}; Path=${data.path}; Max-Age=${data.query ? 600 : 0}; SameSite=Lax`;
}
"""


def uses_sign_in() -> bool:
    return bool(settings.oidc_provider()) or (st.secrets.load_if_toml_exists() and "auth" in st.secrets)


def is_key(text: object) -> bool:
    return isinstance(text, str) and bool(_KEY.fullmatch(text))


def browser_key() -> str:
    if "browser_key" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        st.session_state.browser_key = cookie if is_key(cookie) else secrets.token_urlsafe(32)
    return str(st.session_state.browser_key)


def adopt(key: str) -> None:
    st.session_state.replaced_key, st.session_state.browser_key = browser_key(), key


def visitor() -> Visitor:
    if not uses_sign_in():
        return Visitor.with_key(browser_key(), is_local=_is_at_this_computer() and _has_local_cookie())
    if not st.user.get("is_logged_in"):
        return Visitor.with_key(browser_key(), may_upload=False)
    return Visitor.signed_in(st.user.to_dict())


def _has_local_cookie() -> bool:
    value = st.context.cookies.get(local_secret.cookie_name())
    return isinstance(value, str) and local_secret.is_cookie_value(value)


def local_advice() -> str:
    """For a browser that lacks only the secret to see what the command line saved. Empty for any other."""
    if uses_sign_in() or not _is_at_this_computer() or _has_local_cookie():
        return ""
    return message(
        "To see what you saved on this computer with evalcore app, push or .show(), open the whole address that one of "
        "them printed, with the secret at its end. This browser then remembers it."
    )


def _is_at_this_computer() -> bool:
    """Streamlit gives no address for a loopback connection. One that a proxy passed on does not count."""
    headers = st.context.headers
    is_direct = not any(name.casefold().startswith(("x-forwarded", "forwarded", "x-real-ip")) for name in headers)
    is_local = (
        not isinstance(st.context.ip_address, str)
        and urlsplit(f"//{headers.get('Host', '')}").hostname in settings.LOOPBACK
    )
    return is_local and is_direct and not settings.public_url()


def visitor_of(request: Request) -> Visitor:
    """For a plain page, which has no Streamlit session. Streamlit has no public call that reads its cookie."""
    if uses_sign_in():
        signed = starlette_websocket._get_signed_cookie_with_chunks(request.cookies, USER_COOKIE_NAME)
        user = json.loads(signed or "{}")
        if user.get("is_logged_in"):
            return Visitor.signed_in(user)
    return Visitor.with_key(request.cookies.get(COOKIE) or secrets.token_urlsafe(32), may_upload=not uses_sign_in())


def keep_key() -> None:
    """Has the browser store the key."""

    def take_stored_key() -> None:
        stored = st.session_state.key_keeper.get("stored")
        if is_key(stored):
            st.session_state.browser_key, st.session_state.replaced_key = stored, None

    data = {
        "name": COOKIE,
        "key": browser_key(),
        "replaces": st.session_state.get("replaced_key"),
        "path": cookie_path(),
    }
    st.components.v2.component("key_keeper", js=_SCRIPT)(key="key_keeper", data=data, on_stored_change=take_stored_key)


def return_here_after_sign_in(query: dict[str, str]) -> None:
    data = {"name": _RETURN_COOKIE, "query": urlencode({} if visitor().is_signed_in else query), "path": cookie_path()}
    st.components.v2.component("return_keeper", js=_RETURN_SCRIPT)(key="return_keeper", data=data)


def address_before_sign_in() -> dict[str, str]:
    cookie = st.context.cookies.get(_RETURN_COOKIE)
    return dict(parse_qsl(cookie)) if isinstance(cookie, str) and visitor().is_signed_in else {}


def cookie_path() -> str:
    return "/" + str(st.get_option("server.baseUrlPath")).strip("/")
