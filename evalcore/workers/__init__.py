"""Processes in which uploads are parsed, so that no file can stall or crash the server."""
