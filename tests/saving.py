"""Putting a table into a store."""

from evalcore.data.roles import Roles
from evalcore.reading.assemble import assemble
from evalcore.reading.formats.source import Source
from evalcore.workspace.access import Visitor
from evalcore.workspace.upload import Upload

OWNER_KEY = "k" * 43
OWNER, STRANGER = Visitor.with_key(OWNER_KEY), Visitor.with_key("s" * 43)


def as_upload(frame, name="predictions.csv"):
    return Upload.read(Source.from_bytes(name, frame.to_csv(index=False).encode()))


def save(store, frame, visitor=OWNER, roles=None):
    upload = as_upload(frame)
    return store.save(visitor, "Test", [upload], assemble([upload.table], roles or Roles()))
