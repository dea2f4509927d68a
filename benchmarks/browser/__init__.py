"""The dashboard in a real browser: clicks, traffic, many viewers and memory."""
