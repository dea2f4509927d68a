"""Who is asking, and what a share link lets them see."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from evalcore import settings
from evalcore.analysis.comparison import Comparison
from evalcore.analysis.disclosure import EVERYTHING, Disclosure
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.sharing import shared
from evalcore.conditions import Condition
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.memo import lazy
from evalcore.view import View

_GOOGLE = ("https://accounts.google.com", "accounts.google.com")


class DeniedError(Exception):
    """The visitor may not see this. The message gives away nothing of it."""


class SignInError(DeniedError):
    """Signing in may give access."""


@dataclass(frozen=True)
class Visitor:
    """`owner` stands for this person in the store. `email` is set where a sign-in has proved it."""

    owner: str
    may_upload: bool
    email: str | None = None

    @classmethod
    def with_key(cls, key: str, *, may_upload: bool = True) -> "Visitor":
        """Only a hash is stored, so that a copy of the store holds nobody's key."""
        return cls("key:" + hashlib.sha256(key.encode()).hexdigest(), may_upload)

    @classmethod
    def signed_in(cls, claims: Mapping[str, object]) -> "Visitor":
        """`claims` are those of the provider's identity token."""
        allowed, email = settings.allowed_users(), _proven_email(claims)
        address = (email or "").casefold()
        domain = address.rpartition("@")[2]
        if claims.get("iss") in _GOOGLE and domain != "gmail.com":
            domain = str(claims.get("hd")).casefold()
        is_allowed = not allowed or (email is not None and not {address, domain, f"@{domain}"}.isdisjoint(allowed))
        return cls(f"user:{claims.get('iss')} {claims.get('sub')}", is_allowed, email)

    @property
    def is_signed_in(self) -> bool:
        return self.owner.startswith("user:")


def _proven_email(claims: Mapping[str, object]) -> str | None:
    """Many providers let anyone put any address on an account, so it counts only where they vouch for it."""
    email = claims.get("email")
    if not isinstance(email, str) or "@" not in email:
        return None
    # Entra ID has its own claim. Some providers write a flag as text.
    flags = [str(claims[name]).casefold() for name in ("email_verified", "xms_edov") if name in claims]
    if not flags or not set(flags) <= {"true", "1"}:
        return None
    # Google checked any other address only once, when the account was made.
    is_hosted = email.casefold().endswith("@gmail.com") or bool(claims.get("hd"))
    return email if is_hosted or claims.get("iss") not in _GOOGLE else None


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
        kept = ("title", "note", "columns", "expires", "needs_sign_in", "with_rows")
        return json.dumps(
            {name: value for name, value in asdict(self).items() if name in kept} | {"view": self.view.to_query()}
        )

    @classmethod
    def from_terms(cls, terms: str, token: str, created: float, is_revoked: bool) -> "Link":
        known = json.loads(terms)
        known |= {
            "view": View.from_query(known["view"]),
            "columns": None if known["columns"] is None else tuple(known["columns"]),
        }
        return cls(**known, token=token, created=created, is_revoked=is_revoked)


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

    @lazy
    def disclosure(self) -> Disclosure:
        if self.link is None:
            return EVERYTHING
        return shared(self.dataset, self.link.view, with_rows=self.link.with_rows, columns=self.link.columns)

    def evaluation(self, view: View) -> Evaluation:
        return Evaluation(self.dataset, self.allowed(view), self.disclosure)

    def comparison(self, view: View) -> Comparison:
        return Comparison(self.dataset, self.allowed(view), self.disclosure)

    def allowed(self, view: View) -> View:
        """The nearest view that this visitor may have. Whatever is in their address bar passes through here."""
        if self.link is None:
            return view
        owners, offered = self.link.view, self.disclosure.columns or ()
        columns = offered if self.link.with_rows else ()
        own = [text for text in view.where if text not in owners.where and self._column_of(text) in columns]
        view = replace(view, where=(*owners.where, *own))
        if view.by not in offered:
            view = replace(view, by=None, bins=None)
        costs = ((view.cost_fp, owners.cost_fp), (view.cost_fn, owners.cost_fn))
        if any(isinstance(cost, str) and cost not in (*columns, known) for cost, known in costs):
            view = replace(view, cost_fp=owners.cost_fp, cost_fn=owners.cost_fn)
        if self.link.with_rows:
            return view
        # A second way to cut a column, or a binary score turned round, would be finer together with the first.
        view = replace(view, bins=owners.bins if view.by == owners.by else None)
        view = replace(view, positive=owners.positive) if self.dataset.model(None).task == "binary" else view
        moved = {
            entry[:2]: value
            for entry in view.thresholds
            if entry not in owners.thresholds and (value := self._snapped(view, *entry)) is not None
        }
        thresholds = {entry[:2]: entry[2] for entry in owners.thresholds} | moved
        return replace(view, thresholds=tuple((*key, value) for key, value in sorted(thresholds.items())))

    def _column_of(self, text: str) -> str | None:
        try:
            return Condition.parse(text, self.dataset.table).column
        except InputError:
            return None

    def _snapped(self, view: View, model: str, label: str, value: float) -> float | None:
        if model not in self.dataset.models or label not in (rows := self.dataset.model(model)).classes:
            return None
        positive = view.positive if rows.task == "binary" else label
        evaluation = Evaluation(self.dataset, replace(view, model=model, positive=positive), self.disclosure)
        if evaluation.positive != label or not evaluation.rows.scores:
            return None
        return min(evaluation.allowed_thresholds(), key=lambda allowed: abs(allowed - value))
