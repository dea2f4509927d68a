"""Simulated pictures and embeddings, with or without a group on which the model fails."""

import io
import zipfile

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter


def picture(rng, *, is_blurred=False, side=64):
    pixels = rng.normal(rng.uniform(70, 180, 3), rng.uniform(20, 50), (side // 2, side // 2, 3))
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((side, side), Image.Resampling.NEAREST)
    image.filter(ImageFilter.GaussianBlur(float(rng.uniform(1.5, 3) * is_blurred))).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def answers(rng, error_rates):
    truth = rng.integers(3, size=len(error_rates))
    names = np.array(["cat", "dog", "fox"])
    return pd.DataFrame(
        {"label": names[truth], "prediction": names[(truth + (rng.random(len(truth)) < error_rates)) % 3]}
    )


def with_pictures(size=400, seed=0, *, blurred_error=0.45):
    """The table and the pictures by name. One in eight is blurred."""
    rng = np.random.default_rng(seed)
    is_blurred = rng.permutation(size) % 8 == 0
    frame = answers(rng, np.where(is_blurred, blurred_error, 0.08))
    frame["file"] = [f"C:\\data\\val\\{number}.jpg" for number in range(size)]
    return frame, {f"val/{number}.jpg": picture(rng, is_blurred=flag) for number, flag in enumerate(is_blurred)}


def with_embedding(size=1_500, seed=0, *, weak_error=0.45):
    """The table, and which rows lie in the one of twelve regions that may be weak."""
    rng = np.random.default_rng(seed)
    region = rng.integers(12, size=size)
    vectors = rng.normal(size=(12, 64))[region] + rng.normal(size=(size, 64))
    return answers(rng, np.where(region == 0, weak_error, 0.08)).assign(embedding=list(vectors)), region == 0


def zipped(files, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
