"""One picture's bytes, scaled down or measured. Readers only ever get what is written here, never the bytes given."""

import base64
import io
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps, ImageStat

from evalcore.errors import ServerError, TooLargeError
from evalcore.tables.table import MEASURES
from evalcore.util import progress
from evalcore.util.messages import message
from evalcore.workers.pool import CrashError, WorkerPool

T = TypeVar("T")

MOST_PIXELS = 50_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_TINY_SIDE = 48  # pixels; such a picture is shown enlarged, where JPEG's blocks would show
_MEASURED_AT = 128  # pixels, so that a large picture does not pass for a blurred one
# Compression wipes out the fine detail of a picture whose grey levels are both this low and this close together.
_DARK, _FLAT = 50, 20
_NEARLY_WHITE = 215  # the mean grey level of a drawing that would vanish on white
_DARK_BACKDROP = (48, 48, 48)

Levels = tuple[float, float]  # the values that stand for black and for white in a picture of over 8 bits
FULL_RANGE: Levels = (0, 65_535)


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


def _is_deep(image: Image.Image) -> bool:
    """As an X-ray is, whose values would all be clipped to white."""
    return image.mode.startswith(("I", "F"))


def levels_of(content: bytes) -> Levels | None:
    """A deep picture's lowest and highest value. None for any other."""
    with suppress(Exception):  # Pillow's decoders raise errors of a dozen kinds
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if _is_deep(image) and image.width * image.height <= MOST_PIXELS:
            values = np.nan_to_num(np.asarray(image, np.float32))
            return float(values.min()), float(values.max())
    return None


def _on_a_backdrop(image: Image.Image) -> Image.Image:
    image = image.convert("RGBA")
    is_white = ImageStat.Stat(image.convert("L"), image.getchannel("A")).mean[0] > _NEARLY_WHITE
    return Image.alpha_composite(Image.new("RGBA", image.size, _DARK_BACKDROP if is_white else "white"), image)


def _opened(content: bytes, side: int, levels: Levels) -> tuple[Image.Image, tuple[int, int]] | None:
    """No larger than `side`, with its own size. None if it is broken or too large."""
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        size = image.size
        if image.width * image.height > MOST_PIXELS:
            return None
        image.draft("RGB", (side, side))
        image = ImageOps.exif_transpose(image)
        if (size[0] > size[1]) != (image.width > image.height):  # it was turned upright
            size = size[::-1]
        if _is_deep(image):
            values = np.interp(np.nan_to_num(np.asarray(image, np.float32)), levels, (0, 255))
            image = Image.fromarray(values.round().astype(np.uint8))
        if image.has_transparency_data:
            image = _on_a_backdrop(image)
        image = image.convert("RGB")
        image.thumbnail((side, side))
    except MemoryError as error:
        raise ServerError(
            message("There was no memory left to read the pictures. Try again in a few minutes.")
        ) from error
    except Exception:  # Pillow's decoders raise errors of a dozen kinds
        return None
    return image, size


def scaled(content: bytes, side: int, levels: Levels = FULL_RANGE) -> bytes:
    """Empty if the picture cannot be read. A tiny one keeps its exact pixels."""
    opened = _opened(content, side, levels)
    if opened is None:
        return b""
    image, size = opened
    file = io.BytesIO()
    image.save(file, "PNG" if max(size) <= _TINY_SIDE else "JPEG", quality=80)
    return file.getvalue()


def data_uri(picture: bytes) -> str:
    kind = "png" if picture[1:4] == b"PNG" else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}" if picture else ""


def measured(content: bytes, levels: Levels = FULL_RANGE) -> list[float]:
    """The MEASURES in their order, or NaN for a picture that cannot be read.

    Brightness and contrast are the mean and the standard deviation of the grey values, in percent of white. Sharpness
    is 100 · sd(Laplacian) / sd(grey), or NaN for a picture too dark to show it. Colourfulness is the metric of Hasler
    and Süsstrunk (2003). Size is the square root of the area, and shape is width / height.
    """
    opened = _opened(content, _MEASURED_AT, levels)
    if opened is None:
        return [np.nan] * len(MEASURES)
    image, (width, height) = opened
    grey = np.asarray(image.convert("L"), np.float32)
    laplacian = 4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:]
    # Against the spread, so that a dim picture is not also a blurred one.
    shows_detail = laplacian.size and grey.std() > (_FLAT if grey.mean() < _DARK else 0)
    sharpness = 100 * float(laplacian.std() / grey.std()) if shows_detail else np.nan
    # On a coarse grid, so that a blurred picture is not also a flat or a grey one.
    coarse = image.resize((8, 8), Image.Resampling.BOX)
    contrast = float(np.asarray(coarse.convert("L")).std())
    red, green, blue = (np.asarray(band, np.float32) for band in coarse.split())
    red_green, yellow_blue = red - green, (red + green) / 2 - blue
    spread = np.hypot(red_green.std(), yellow_blue.std())
    colourfulness = float(spread + 0.3 * np.hypot(red_green.mean(), yellow_blue.mean()))
    brightness = float(grey.mean()) / 2.55
    return [brightness, contrast / 2.55, sharpness, colourfulness, (width * height) ** 0.5, width / height]
