"""Tokens, with which a program pushes runs and reads histories for their owner. Only their hashes are stored."""

import hashlib
import secrets
import time
from dataclasses import dataclass

from evalcore.util.messages import message
from evalcore.workspace.access import DeniedError, Visitor, is_allowed
from evalcore.workspace.projects.registry import checked_name
from evalcore.workspace.store import Store

_REFUSED = "The token is missing, wrong or revoked. Create one in the Library, and put it in EVALCORE_TOKEN."


@dataclass(frozen=True)
class Token:
    hash: str
    name: str
    created: float


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def create(store: Store, visitor: Visitor, name: str) -> str:
    if not visitor.may_upload:
        raise DeniedError(message("Sign in with an allowed address to create a token."))
    token = f"evalcore_{secrets.token_urlsafe(32)}"
    with store.database.writing() as db:
        values = (_hashed(token), visitor.owner, visitor.email, visitor.is_local, checked_name(name), time.time())
        db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)", values)
    return token


def tokens(store: Store, visitor: Visitor) -> list[Token]:
    with store.database.reading() as db:
        query = "SELECT hash, name, created FROM tokens WHERE owner = ? ORDER BY created DESC"
        return [Token(*row) for row in db.execute(query, (visitor.owner,))]


def revoke(store: Store, visitor: Visitor, hash: str) -> None:
    with store.database.writing(may_use_reserve=True) as db:
        db.execute("DELETE FROM tokens WHERE hash = ? AND owner = ?", (hash, visitor.owner))


def bearer(store: Store, token: str, *, needs_sign_in: bool) -> Visitor:
    """The visitor whom a token stands for. It stops working once its owner could no longer upload."""
    with store.database.reading() as db:
        row = db.execute("SELECT owner, email, is_local FROM tokens WHERE hash = ?", (_hashed(token),)).fetchone()
    if row is None:
        raise DeniedError(_REFUSED)
    visitor = Visitor(row["owner"], True, row["email"], bool(row["is_local"]))
    domain = (visitor.email or "").casefold().rpartition("@")[2]
    if needs_sign_in and not (visitor.is_signed_in and is_allowed(visitor.email, domain)):
        raise DeniedError(_REFUSED)
    return visitor
