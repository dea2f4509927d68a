"""What column names and label words usually mean. Every tool's spelling is listed here and nowhere else."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from evalcore.table.table import INDEX

WORDS = {
    "truth": """true truth actual actuals obs observed observation target targets groundtruth ground gt gold
        reference expected answer answers real solution ytrue ytest truelabel
        答案 實際 实际 真實 真实 真值 正解""",
    "label": "label labels class classes y outcome category tags 標籤 标签 類別 类别",
    "prediction": """pred preds predict predicted prediction predictions yhat hat ypred assigned scored estimate
        estimated forecast fitted guess output 預測 预测""",
    "score": """score scores prob probs proba probas probability probabilities p confidence conf logit logits
        likelihood propensity distribution yprob yscore 機率 概率 分數 分数 信心 置信度""",
    "rank": "top rank best first second third 1st 2nd 3rd",
    "id": "id ids key index idx uid uuid guid row rownames instance inst filename file path 編號 编号 序號 序号",
    "filler": "is of for the value values test val valid validation raw 值 結果 结果",
}
ROLE_OF_WORD = {word: role for role, words in WORDS.items() for word in words.split()}

# (negative, positive)
OPPOSITES = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive"), ("neg", "pos"),
             ("n", "y"), ("f", "t"), ("否", "是"))  # fmt: skip
TOTAL_WORDS = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|count|合計|合计|總計|总计|小計|小计|平均", re.IGNORECASE
)
ANSWER_FILE_WORDS = frozenset({"solution", "truth", "gold", "answer", "answers", "labels", "actual", "actuals"})

_CHINESE = "|".join(sorted((word for word in ROLE_OF_WORD if not word.isascii()), key=len, reverse=True))
_WORD = re.compile(rf"{_CHINESE}|(?:(?!{_CHINESE})[^\W_])+")


@dataclass(frozen=True)
class Meaning:
    """`role` is truth, label, prediction, score, id or None. `rest` holds the header's other words."""

    role: str | None
    roles: frozenset[str]
    rest: tuple[str, ...]


def words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    found = []
    for word in _WORD.findall(spaced.casefold()):
        numbered = re.fullmatch(r"(\D+)(\d+)", word)
        found += numbered.groups() if numbered and numbered[1] in ROLE_OF_WORD else [word]
    return found


@lru_cache(maxsize=2**15)
def meaning(header: str) -> Meaning:
    if header == INDEX:
        return Meaning("id", frozenset({"id"}), ())
    parts = words(header)
    roles = [ROLE_OF_WORD.get(word) for word in parts]
    # In prob_true and pred_target the later word names a class or the target, and is no role.
    lead = next((role for role in roles if role in ("truth", "prediction", "score")), None)
    if lead in ("prediction", "score"):
        roles = [None if role == "truth" else role for role in roles]
    order = ("score", "prediction") if "prediction" in roles else ("truth", "score", "label", "id")
    role = next((role for role in order if role in roles), None)
    if role == "label" and "id" in roles and parts[0] in WORDS["id"].split():
        role = "id"
    rest = tuple(word for word, found in zip(parts, roles, strict=True) if found is None)
    return Meaning(role, frozenset(filter(None, roles)), rest)
