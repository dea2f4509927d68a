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
from evalcore.workers.pool import CrashError, WorkerPool

T = TypeVar("T")

MOST_PIXELS = 50_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_TINY_SIDE = 48  # pixels; such a picture is shown enlarged, where JPEG's blocks would show
_MEASURED_AT = 128  # pixels, so that a large picture does not pass for a blurred one


_decoders = WorkerPool(__name__)


def in_worker(decode: Callable[[bytes], T], contents: list[bytes]) -> list[T]:
    """A picture that crashes the worker, or takes it past its limits, counts as a broken one."""
    try:
        return _with_second_try(decode, contents)
    except (CrashError, TooLargeError):
        if len(contents) == 1:
            return [decode(b"")]
        return [in_worker(decode, [content])[0] for content in contents]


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
        size = image.size
        if image.width * image.height > MOST_PIXELS:
            return None
        if image.mode.startswith(("I", "F")):  # as in an X-ray, whose values would all be clipped to white
            values = np.nan_to_num(np.asarray(image, float))
            image = Image.fromarray((255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))
        image.draft("RGB", (side, side))
        image = ImageOps.exif_transpose(image)
        if (size[0] > size[1]) != (image.width > image.height):  # it was turned upright
            size = size[::-1]
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = image.convert("RGB")
        image.thumbnail((side, side))
    except MemoryError as error:
        raise ServerError("There was no memory left to read the pictures. Try again in a few minutes.") from error
    except Exception:  # Pillow's decoders raise errors of a dozen kinds
        return None
    return image, size


def scaled(content: bytes, side: int) -> bytes:
    """Empty if the picture cannot be read. A tiny one keeps its exact pixels."""
    opened = _opened(content, side)
    if opened is None:
        return b""
    image, size = opened
    file = io.BytesIO()
    image.save(file, "PNG" if max(size) <= _TINY_SIDE else "JPEG", quality=80)
    return file.getvalue()


def data_uri(picture: bytes) -> str:
    kind = "png" if picture[1:4] == b"PNG" else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}" if picture else ""


def measured(content: bytes) -> list[float]:
    """The MEASURES in their order, or NaN for a picture that cannot be read.

    Brightness and contrast are the mean and the standard deviation of the grey values, in percent of white. Sharpness
    is 100 · sd(Laplacian) / sd(grey). Colourfulness is the metric of Hasler and Süsstrunk (2003). Size is the square
    root of the area, and shape is width / height.
    """
    opened = _opened(content, _MEASURED_AT)
    if opened is None:
        return [np.nan] * len(MEASURES)
    image, (width, height) = opened
    grey = np.asarray(image.convert("L"), np.float32)
    laplacian = 4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:]
    # Against the spread, so that a dim picture is not also a blurred one.
    sharpness = 100 * float(laplacian.std() / grey.std()) if laplacian.size and grey.std() else 0.0
    # On a coarse grid, so that a blurred picture is not also a flat or a grey one.
    coarse = image.resize((8, 8), Image.Resampling.BOX)
    contrast = float(np.asarray(coarse.convert("L")).std())
    red, green, blue = (np.asarray(band, np.float32) for band in coarse.split())
    red_green, yellow_blue = red - green, (red + green) / 2 - blue
    spread = np.hypot(red_green.std(), yellow_blue.std())
    colourfulness = float(spread + 0.3 * np.hypot(red_green.mean(), yellow_blue.mean()))
    brightness = float(grey.mean()) / 2.55
    return [brightness, contrast / 2.55, sharpness, colourfulness, (width * height) ** 0.5, width / height]
