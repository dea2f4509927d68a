"""Writes the example files. Needs scikit-learn, which the development set-up installs."""

import io
import zipfile

import numpy as np
import pandas as pd
from PIL import Image
from scipy.signal import lfilter
from sklearn.datasets import load_diabetes, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from evalcore.examples import FOLDER

FOLDS = KFold(5, shuffle=True, random_state=0)


def fraud(size: int = 40_000) -> pd.DataFrame:
    """Simulated. Both models are half blind on the web in the south; the second is better, except on new accounts."""
    rng = np.random.default_rng(7)
    is_fraud = rng.random(size) < 0.011
    device = rng.choice(["phone", "web", "terminal"], size, p=[0.45, 0.35, 0.2])
    region = rng.choice(["north", "south", "east", "west"], size, p=[0.25, 0.35, 0.2, 0.2])
    account_days = rng.integers(1, 2_000, size)
    signal = is_fraud * np.where((device == "web") & (region == "south"), 0.4, 1)
    shared = rng.normal(size=size)

    def score(separation: float, shift: float | np.ndarray) -> np.ndarray:
        """The posterior probability for two unit normals `separation` apart, at prior log-odds of −4.3."""
        evidence = separation * signal + 0.8 * shared + 0.6 * rng.normal(size=size) + shift
        return (1 / (1 + np.exp(4.3 - separation * (evidence - separation / 2)))).round(5)

    return pd.DataFrame(
        {
            "payment_id": np.arange(100_001, 100_001 + size),
            "date": np.datetime64("2026-01-01") + np.sort(rng.integers(0, 181, size)).astype("timedelta64[D]"),
            "amount": (np.exp(rng.normal(3.6 + 1.2 * is_fraud, 1.0)) + 1).round(2),
            "device": device,
            "region": region,
            "merchant": rng.choice(["grocery", "travel", "electronics", "fuel", "dining", "games"], size),
            "account_days": account_days,
            "actual": np.where(is_fraud, "fraud", "legit"),
            "score_v1": score(3.3, 0),
            "score_v2": score(4.0, np.where(account_days < 100, 1.3, 0)),
        }
    )


def loans(size: int = 8_000) -> pd.DataFrame:
    """Simulated, and scored by a trained model. It adds up its inputs, so it cannot see that two are risky together.

    The column of collection calls is filled in afterwards.
    """
    rng, drawn = np.random.default_rng(5), 2 * size
    inputs = pd.DataFrame(
        {
            "years_employed": rng.integers(0, 30, drawn),
            "debt_ratio": rng.beta(2, 5, drawn).round(2),
            "missed_payments": rng.poisson(0.6, drawn),
            "purpose": rng.choice(["car", "home", "holiday", "business", "study"], drawn),
            "sold_by": rng.choice(["branch", "online", "dealer"], drawn, p=[0.35, 0.35, 0.3]),
        }
    )
    log_odds = -2.6 - 0.05 * inputs.years_employed + 4 * inputs.debt_ratio + 0.8 * inputs.missed_payments
    log_odds += 2 * ((inputs.purpose == "car") & (inputs.sold_by == "dealer"))
    is_default = rng.random(drawn) < 1 / (1 + np.exp(-log_odds))
    features = pd.get_dummies(inputs)
    model = LogisticRegression(max_iter=1_000).fit(features[size:], is_default[size:])
    return inputs[:size].assign(
        collection_calls=rng.poisson(np.where(is_default, 1.2, 0.04))[:size],
        actual=np.where(is_default, "default", "repaid")[:size],
        prob_default=model.predict_proba(features[:size])[:, 1].round(4),
    )


def clinic(patients: int = 1_000) -> pd.DataFrame:
    """Simulated. A patient's visits are alike, and the model memorises its training rows."""
    rng = np.random.default_rng(11)
    patient = np.repeat(np.arange(patients), rng.integers(1, 12, patients))
    is_ill = (rng.random(patients) < 0.3)[patient]
    signs = rng.normal(size=(patients, 6))[patient] + 0.7 * rng.normal(size=(len(patient), 6))
    signs += is_ill[:, None] * np.array([1.3, 1.0, 0.8, 0.4, 0, 0])
    split = rng.choice(["train", "validation", "test"], patients, p=[0.5, 0.2, 0.3])[patient]
    model = HistGradientBoostingClassifier(max_iter=60, random_state=0).fit(
        signs[split == "train"], is_ill[split == "train"]
    )
    return pd.DataFrame(
        {
            "patient_id": 5_001 + patient,
            "age": rng.integers(25, 90, patients)[patient],
            "clinic": rng.choice(["harbour", "hill", "centre"], patients)[patient],
            "split": split,
            "actual": np.where(is_ill, "ill", "well"),
            "score": model.predict_proba(signs)[:, 1].round(4),
        }
    )


def digits() -> pd.DataFrame:
    pixels, labels = load_digits(return_X_y=True)
    probabilities = cross_val_predict(
        LogisticRegression(max_iter=2_000), pixels / 16, labels, cv=FOLDS, method="predict_proba"
    )
    images = pixels.reshape(-1, 8, 8)
    features = {
        "image_id": np.arange(len(labels)),
        "ink": pixels.sum(axis=1).astype(int),
        "width": (images.max(axis=1) > 4).sum(axis=1),
        "top_heavy": (images[:, :4].sum(axis=(1, 2)) / pixels.sum(axis=1)).round(2),
    }
    return pd.DataFrame(
        features
        | {"actual": labels}
        | {f"prob_{digit}": column.round(6) for digit, column in enumerate(probabilities.T)}
    )


def write_digit_pictures() -> None:
    with zipfile.ZipFile(FOLDER / "digits-pictures.zip", "w") as archive:
        for number, pixels in enumerate(load_digits().images):
            file = io.BytesIO()
            Image.fromarray((255 - pixels * 255 / 16).astype(np.uint8)).save(file, "PNG", optimize=True)
            archive.writestr(zipfile.ZipInfo(f"{number}.png"), file.getvalue())


def diabetes() -> pd.DataFrame:
    features, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    models = {"linear": LinearRegression(), "forest": RandomForestRegressor(200, min_samples_leaf=3, random_state=0)}
    predicted = {
        f"pred_{name}": cross_val_predict(model, features, progression, cv=FOLDS).round(1)
        for name, model in models.items()
    }
    frame: pd.DataFrame = features[["age", "sex", "bmi", "bp"]].assign(actual=progression, **predicted)
    return frame


def demand() -> pd.DataFrame:
    """Simulated. Errors follow each other in time, the band is too narrow, and the airport is forecast badly."""
    rng, days = np.random.default_rng(4), pd.date_range("2026-01-05", periods=182)
    ahead, parts = np.arange(len(days)) % 7 + 1, []
    for station, size, noise in (
        ("Central", 9_000, 0.05),
        ("Harbour", 3_000, 0.05),
        ("University", 1_800, 0.05),
        ("Airport", 700, 0.12),
    ):
        usual = size * np.array([1, 1.05, 1.1, 1.1, 1.15, 0.7, 0.55])[days.dayofweek] * (1 + np.arange(len(days)) / 900)
        # An AR(1) error of unit variance, which is then scaled up with the horizon.
        drift = lfilter([0.8], [1, -0.6], rng.normal(size=len(days))) * noise * (0.7 + ahead / 12)
        levels = {"p10": usual * 0.945, "p50": usual, "p90": usual * 1.055, "actual": usual * np.exp(drift)}
        when = {"date": days, "cutoff": days - pd.to_timedelta(ahead, "D"), "station": station}
        parts.append(pd.DataFrame(when | {name: values.round() for name, values in levels.items()}))
    return pd.concat(parts)


def ten_suspects() -> pd.DataFrame:
    suspect = np.arange(1, 11)
    return pd.DataFrame(
        {
            "suspect": suspect,
            "robber": (suspect <= 3).astype(int),
            "officer_a": 1,
            "officer_b": (suspect == 1).astype(int),
        }
    )


if __name__ == "__main__":
    fraud().to_csv(FOLDER / "fraud.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
    write_digit_pictures()
    for name, make in (
        ("loans", loans),
        ("clinic", clinic),
        ("digits", digits),
        ("diabetes", diabetes),
        ("demand", demand),
        ("ten-suspects", ten_suspects),
    ):
        make().to_csv(FOLDER / f"{name}.csv", index=False, float_format="%g")
