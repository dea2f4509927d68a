"""Who is asking, and what a share link lets them see."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from evalcore import settings
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import Audience, readers
from evalcore.dataset import Dataset
from evalcore.present.blocks import Section
from evalcore.present.sections.report import brief_section
from evalcore.util.cache import cached_property
from evalcore.view.view import View

_GOOGLE = ("https://accounts.google.com", "accounts.google.com")


class DeniedError(Exception):
    """The visitor may not see this. The message gives away nothing of it."""


class SignInError(DeniedError):
    """Signing in may give access."""


@dataclass(frozen=True)
class Visitor:
    """`owner` stands for this person in the store. `email` is set where a sign-in has proved it.

    Whoever `is_local` sits at the server's own computer, and also owns what the command line saved there.
    """

    owner: str
    may_upload: bool
    email: str | None = None
    is_local: bool = False

    @property
    def owners(self) -> tuple[str, str]:
        """Whose things this visitor may open. Always two, to fill `owner IN (?, ?)`."""
        if self.is_local:
            return self.owner, LOCAL.owner
        return self.owner, self.owner

    @classmethod
    def with_key(cls, key: str, *, may_upload: bool = True, is_local: bool = False) -> "Visitor":
        """Only a hash is stored, so that a copy of the store holds nobody's key."""
        return cls("key:" + hashlib.sha256(key.encode()).hexdigest(), may_upload, is_local=is_local)

    @classmethod
    def signed_in(cls, id_token: Mapping[str, object]) -> "Visitor":
        """`id_token` holds the fields of the provider's OpenID Connect ID token."""
        email = _proven_email(id_token)
        domain = (email or "").casefold().rpartition("@")[2]
        if id_token.get("iss") in _GOOGLE and domain != "gmail.com":
            domain = str(id_token.get("hd")).casefold()  # the Google Workspace that manages the account
        return cls(f"user:{id_token.get('iss')} {id_token.get('sub')}", is_allowed(email, domain), email)

    @property
    def is_signed_in(self) -> bool:
        return self.owner.startswith("user:")


LOCAL = Visitor("local", True, is_local=True)  # a program that can read the data folder


def is_allowed(email: str | None, domain: str) -> bool:
    """Whether the list of allowed users names this address or its domain. An empty list allows everyone."""
    allowed = settings.allowed_users()
    if not allowed:
        return True
    if email is None:
        return False
    return any(entry in allowed for entry in (email.casefold(), domain, f"@{domain}"))


def _proven_email(id_token: Mapping[str, object]) -> str | None:
    """Many providers let anyone put any address on an account, so it counts only where they vouch for it."""
    email = id_token.get("email")
    if not isinstance(email, str) or "@" not in email:
        return None
    # Entra ID has its own claim. Some providers write a flag as text.
    flags = [str(id_token[name]).casefold() for name in ("email_verified", "xms_edov") if name in id_token]
    if not flags or not set(flags) <= {"true", "1"}:
        return None
    # Google checked any other address only once, when the account was made.
    is_hosted = email.casefold().endswith("@gmail.com") or bool(id_token.get("hd"))
    return email if is_hosted or id_token.get("iss") not in _GOOGLE else None


@dataclass(frozen=True)
class Link:
    """`columns` are the other columns that viewers get. None means those that cannot identify a person."""

    title: str
    view: View
    note: str = ""
    columns: tuple[str, ...] | None = None
    expires: float | None = None
    needs_sign_in: bool = False
    with_rows: bool = False
    token: str = ""
    created: float = 0
    is_revoked: bool = False

    @property
    def is_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    @property
    def terms(self) -> str:
        """What the owner chose, as the JSON that is stored."""
        names = ("title", "note", "columns", "expires", "needs_sign_in", "with_rows")
        return json.dumps({name: getattr(self, name) for name in names} | {"view": self.view.to_query()})

    @classmethod
    def from_terms(cls, terms: str, token: str, created: float, is_revoked: bool) -> "Link":
        fields = json.loads(terms)
        fields["view"] = View.from_query(fields["view"])
        if fields["columns"] is not None:
            fields["columns"] = tuple(fields["columns"])
        return cls(**fields, token=token, created=created, is_revoked=is_revoked)


@dataclass(frozen=True, eq=False)
class Access:
    """What the store hands out once it has checked the visitor. `link` is None for the owner."""

    id: str
    title: str
    dataset: Dataset
    link: Link | None = None

    @property
    def is_owner(self) -> bool:
        return self.link is None

    @cached_property
    def audience(self) -> Audience:
        if self.link is None:
            return Audience(self.dataset)
        return readers(self.dataset, self.link.view, with_rows=self.link.with_rows, columns=self.link.columns)

    def analysis(self, view: View) -> Analysis:
        return self.audience.analysis(view)

    def under(self, view: View) -> Analysis:
        """For a view that was made for other files, whose models may have had other names."""
        return self.analysis(view.with_models(self.dataset.model_names))


def brief_html(dataset: Dataset, link: Link, trend: Section | None = None) -> str:
    """The page that a link opens."""
    from evalcore.present.html import page_html  # Jinja is slow to import

    audience = readers(dataset, link.view, with_rows=link.with_rows, columns=link.columns)
    day = datetime.fromtimestamp(link.created, UTC).date() if link.created and trend is None else None
    return page_html(link.title, brief_section(audience, link.note, trend, day), is_served=True)
