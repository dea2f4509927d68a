"""The encoding of some bytes."""

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "big5hkscs", "gb18030"]


def detected(sample: bytes) -> str | None:
    import chardet  # slow to import

    encoding = chardet.detect(sample, compat_names=False, include_encodings=ENCODINGS)["encoding"]
    return encoding and encoding.replace("big5hkscs", "cp950")  # the Big5 that Windows writes
