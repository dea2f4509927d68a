"""CSV to metrics, as a pandas and scikit-learn script."""

import json
import sys

import pandas as pd
from sklearn import metrics

frame = pd.read_csv(sys.argv[1])
truth, score = frame["truth"], frame["score"]
flagged = (score >= 0.5).astype(int)
matrix = metrics.confusion_matrix(truth, flagged)
precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, flagged, average="binary")
curves = metrics.roc_curve(truth, score), metrics.precision_recall_curve(truth, score)
values = {
    "accuracy": matrix.trace() / matrix.sum(),
    "precision": precision,
    "recall": recall,
    "f1": f1,
    "mcc": metrics.matthews_corrcoef(truth, flagged),
    "roc_auc": metrics.roc_auc_score(truth, score),
    "average_precision": metrics.average_precision_score(truth, score),
    "log_loss": metrics.log_loss(truth, score),
    "brier": metrics.brier_score_loss(truth, score),
}
print(json.dumps(values))
