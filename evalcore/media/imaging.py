"""One picture's bytes, scaled down or measured. Readers only ever get what is written here, never the bytes given."""

import base64
import io
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from evalcore.errors import ServerError, TooLargeError
from evalcore.tables.table import MEASURES
from evalcore.util import progress
from evalcore.workers.pool import CrashError, Pool

T = TypeVar("T")

MOST_PIXELS = 50_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_MEASURED_AT = 128  # pixels, so that a large picture does not pass for a blurred one


_decoders = Pool(__name__)


def in_worker(decode: Callable[[bytes], T], contents: list[bytes]) -> list[T]:
    """A picture that crashes the worker, or takes it past its limits, counts as a broken one."""
    try:
        return _with_second_try(decode, contents)
    except (CrashError, TooLargeError):
        if len(contents) == 1:
            return [decode(b"")]
        return [in_worker(decode, [one])[0] for one in contents]


def _with_second_try(decode: Callable[[bytes], T], contents: list[bytes]) -> list[T]:
    with progress.muted():
        try:
            return _decoders.run(_each, decode, contents)
        except ServerError:
            return _decoders.run(_each, decode, contents)


def _each(decode: Callable[[bytes], T], contents: list[bytes]) -> list[T]:
    return list(map(decode, contents))


def _opened(content: bytes, side: int) -> tuple[Image.Image, tuple[int, int]] | None:
    """No larger than `side`, with its own size. None if it is broken or too large."""
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if (size := image.size)[0] * size[1] > MOST_PIXELS:
            return None
        if image.mode.startswith(("I", "F")):  # as in an X-ray, whose values would all be clipped to white
            values = np.nan_to_num(np.asarray(image, float))
            image = Image.fromarray((255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))
        image.draft("RGB", (side, side))
        image = ImageOps.exif_transpose(image)
        size = size if (size[0] > size[1]) == (image.width > image.height) else size[::-1]
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        (image := image.convert("RGB")).thumbnail((side, side))
    except MemoryError as error:
        raise ServerError("There was no memory left to read the pictures. Try again in a few minutes.") from error
    except Exception:  # Pillow's decoders raise errors of a dozen kinds
        return None
    return image, size


def scaled(content: bytes, side: int) -> bytes:
    """Empty if the picture cannot be read. A tiny one keeps its exact pixels."""
    if (found := _opened(content, side)) is None:
        return b""
    found[0].save(file := io.BytesIO(), "PNG" if max(found[1]) <= 48 else "JPEG", quality=80)
    return file.getvalue()


def data_uri(picture: bytes) -> str:
    kind = "png" if picture[1:4] == b"PNG" else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}" if picture else ""


def measured(content: bytes) -> list[float]:
    """In the order of MEASURES, or NaN."""
    if (found := _opened(content, _MEASURED_AT)) is None:
        return [np.nan] * len(MEASURES)
    image, (width, height) = found
    grey = np.asarray(image.convert("L"), np.float32)
    edges = 4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:]
    # Against the spread, so that a dim picture is not also a blurred one.
    sharpness = 100 * float(edges.std() / grey.std()) if edges.size and grey.std() else 0.0
    # On a coarse grid, so that a blurred picture is not also a flat or a grey one.
    coarse = image.resize((8, 8), Image.Resampling.BOX)
    contrast = float(np.asarray(coarse.convert("L")).std())
    red, green, blue = (np.asarray(band, np.float32) for band in coarse.split())
    a, b = red - green, (red + green) / 2 - blue  # Hasler and Süsstrunk, 2003
    colour = float(np.hypot(a.std(), b.std()) + 0.3 * np.hypot(a.mean(), b.mean()))
    return [float(grey.mean()) / 2.55, contrast / 2.55, sharpness, colour, (width * height) ** 0.5, width / height]
