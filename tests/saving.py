"""Putting a table into a store."""

from evalcore.reading import Source, assemble
from evalcore.roles import Roles
from evalcore.store import Upload, Visitor

OWNER_KEY = "k" * 43
OWNER, STRANGER = Visitor.with_key(OWNER_KEY), Visitor.with_key("s" * 43)


def as_upload(frame, name="predictions.csv"):
    return Upload.read(Source.from_bytes(name, frame.to_csv(index=False).encode()))


def save(store, frame, visitor=OWNER, roles=None):
    upload = as_upload(frame)
    return store.save(visitor, "Test", [upload], assemble([upload.table], roles or Roles()))
