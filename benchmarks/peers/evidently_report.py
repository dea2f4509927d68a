"""CSV to HTML report with Evidently's classification preset."""

import json
import sys

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset

KEYS = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1Score": "f1", "RocAuc": "roc_auc"}

source, output = sys.argv[1:]
roles = DataDefinition(classification=[BinaryClassification(target="truth", prediction_probas="score")])
result = Report([ClassificationPreset()]).run(Dataset.from_pandas(pd.read_csv(source), data_definition=roles))
result.save_html(output)
values = {metric["metric_name"].partition("(")[0]: metric["value"] for metric in result.dict()["metrics"]}
print(json.dumps({key: values[name] for name, key in KEYS.items()}))
