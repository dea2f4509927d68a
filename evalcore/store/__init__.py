"""Saved evaluations, their links and reviews, and who may see what."""

from evalcore.store.access import Access, DeniedError, Link, SignInError, Visitor
from evalcore.store.files import Upload
from evalcore.store.store import Entry, Store

__all__ = ["Access", "DeniedError", "Entry", "Link", "SignInError", "Store", "Upload", "Visitor"]
