"""Who is asking, and what a share link lets them see."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, replace

import numpy as np

from evalcore import settings
from evalcore.analysis.comparison import Comparison
from evalcore.analysis.disclosure import EVERYTHING, Disclosure
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.steps import nearest
from evalcore.conditions import Condition
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.view import View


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
    def signed_in(cls, issuer: str, subject: str, email: str | None) -> "Visitor":
        allowed, address = settings.allowed_users(), (email or "").casefold()
        domain = address.rpartition("@")[2] if "@" in address else None
        is_allowed = not allowed or (domain is not None and not {address, domain, f"@{domain}"}.isdisjoint(allowed))
        return cls(f"user:{issuer} {subject}", is_allowed, email)

    @property
    def is_signed_in(self) -> bool:
        return self.owner.startswith("user:")


@dataclass(frozen=True)
class Link:
    """`columns` is None for a link without rows, else the other columns that its rows show."""

    title: str
    view: View
    note: str = ""
    columns: tuple[str, ...] | None = None
    expires: float | None = None
    needs_sign_in: bool = False
    token: str = ""
    created: float = 0
    is_revoked: bool = False

    @property
    def is_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    @property
    def terms(self) -> str:
        kept = ("title", "note", "columns", "expires", "needs_sign_in")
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

    @property
    def disclosure(self) -> Disclosure:
        if self.link is None:
            return EVERYTHING
        return Disclosure(self.link.columns is not None, self.link.columns, self.link.view)

    def evaluation(self, view: View) -> Evaluation:
        return Evaluation(self.dataset, self.allowed(view), self.disclosure)

    def comparison(self, view: View) -> Comparison:
        return Comparison(self.dataset, self.allowed(view), self.disclosure)

    def allowed(self, view: View) -> View:
        """The nearest view that this visitor may have. Whatever is in their address bar passes through here."""
        if self.link is None:
            return view
        shared, columns = self.link.view, self.link.columns or ()
        own = [text for text in view.where if text not in shared.where and self._column_of(text) in columns]
        view = replace(view, where=(*shared.where, *own))
        costs = ((view.cost_fp, shared.cost_fp), (view.cost_fn, shared.cost_fn))
        if any(isinstance(cost, str) and cost not in (*columns, owners) for cost, owners in costs):
            view = replace(view, cost_fp=shared.cost_fp, cost_fn=shared.cost_fn)
        if self.link.columns is not None:
            return view
        # Turning a binary score round would give a second set of steps, finer together with the first.
        view = replace(view, positive=shared.positive) if self.dataset.model(None).task == "binary" else view
        moved = {
            entry[:2]: value
            for entry in view.thresholds
            if entry not in shared.thresholds and (value := self._snapped(view, *entry)) is not None
        }
        thresholds = {entry[:2]: entry[2] for entry in shared.thresholds} | moved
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
        return float(nearest(evaluation.steps(), np.array([value]))[0])
