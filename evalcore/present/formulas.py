"""Each metric's formula, by its key."""

from evalcore.util.messages import message

# In the four counts of one class against the rest.
OF_COUNTS = {
    "accuracy": "(TP + TN) / (TP + TN + FP + FN)",
    "balanced_accuracy": "(TP / (TP + FN) + TN / (TN + FP)) / 2",
    "precision": "TP / (TP + FP)",
    "recall": "TP / (TP + FN)",
    "f1": "2 × TP / (2 × TP + FP + FN)",
    "specificity": "TN / (TN + FP)",
    "npv": "TN / (TN + FN)",
    "fpr": "FP / (FP + TN)",
    "fnr": "FN / (FN + TP)",
    "mcc": "(TP × TN − FP × FN) / √((TP + FP) × (TP + FN) × (TN + FP) × (TN + FN))",
    "kappa": "2 × (TP × TN − FP × FN) / ((TP + FP) × (FP + TN) + (TP + FN) × (FN + TN))",
}
IN_WORDS = {
    "accuracy": message("right rows / all rows"),
    "balanced_accuracy": message("sum of the classes' recalls / classes"),
    "mcc": message("covariance of truth and prediction / product of their standard deviations"),
    "kappa": message("(agreement − agreement by chance) / (1 − agreement by chance)"),
    "hamming_loss": message("wrong decisions / (rows × labels)"),
    "roc_auc": message("pairs in which the positive row scores higher, with ties as half / all pairs"),
    "average_precision": message("Σ (rise in recall × precision), over the thresholds"),
    "log_loss": message("Σ −ln(probability of the true class) / rows"),
    "brier": message("Σ (probability − outcome)² / rows"),
    "ece": message("Σ (share of rows × |mean probability − share that came true|), over the bins"),
    "cost_per_row": message("cost of all mistakes / rows"),
    "mae": message("Σ |prediction − truth| / rows"),
    "mse": message("Σ (prediction − truth)² / rows"),
    "rmse": message("√(Σ (prediction − truth)² / rows)"),
    "r2": message("1 − Σ (prediction − truth)² / Σ (truth − mean truth)²"),
    "mape": message("Σ (|prediction − truth| / |truth|) / rows"),
    "median_ae": message("the median of |prediction − truth|"),
    "bias": message("Σ (prediction − truth) / rows"),
    "wape": message("Σ |prediction − truth| / Σ |truth|"),
    "relative_mae": message("Σ |prediction − truth| / Σ |naive forecast − truth|"),
    "coverage": message("true values within the band / rows"),
    "band_width": message("Σ (upper end − lower end) / rows"),
    "pinball": message("Σ max(q × shortfall, (q − 1) × shortfall) / rows, averaged over the levels q"),
    "quadratic_kappa": message("1 − Σ (steps off)² / the same sum by chance"),
    "within_one": message("rows at most one step off / rows"),
    "steps_off": message("Σ steps off / rows"),
    "entity_precision": message("entities found / entities marked"),
    "entity_recall": message("entities found / true entities"),
    "entity_f1": message("entities found / mean of the true and the marked entities"),
}


def of_counts(key: str, beta: float) -> str | None:
    if key != "f_beta":
        return OF_COUNTS.get(key)
    return f"{1 + beta**2:.10g} × TP / ({1 + beta**2:.10g} × TP + {beta**2:.10g} × FN + FP)"
