"""What column names and label words usually mean. Every tool's spelling is listed here and nowhere else."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from evalcore.tables.table import INDEX

WORDS = {
    "truth": """true truth actual actuals obs observed observation target targets groundtruth ground gt gold
        reference expected answer answers real solution ytrue ytest truelabel measured human manual annotated
        aktual rzeczywiste thực
        答案 標註 标注 實際 实际 真實 真实 真值 正解 実測 実績 정답 실제
        ist istwert wahr wahrheit tatsächlich tatsaechlich réel
        réelle reel vrai vraie observé vérité verdadero verdadera verdadeiro observado observada reale vero vera
        osservato werkelijk rzeczywista gerçek факт истина истинный фактический реальный""",
    "label": """label labels class classes y outcome category response tag tags
        標籤 标签 類別 类别 ラベル 레이블 라벨
        klasse classe clase étiquette etiqueta etichetta rótulo метка класс""",
    "prediction": """pred preds predict predicted prediction predictions yhat hat ypred assigned scored estimate
        estimated forecast forecasted fitted guess output oof generated
        預測 预测 予測 예측 vorhersage vorhergesagt prognose prédiction prédit
        prédite predit prévision predicción prediccion predicho predicha previsto prevista previsão predição predito
        predetto previsione voorspelling voorspeld predykcja przewidywane prediksi đoán
        tahmin прогноз прогнозный предсказание предсказанный""",
    "score": """score scores prob probs proba probas probability probabilities p confidence conf logit logits
        likelihood propensity distribution yprob yscore phat 機率 概率 分數 分数 信心 置信度 確率 スコア 확률 점수
        wahrscheinlichkeit konfidenz probabilité probabilidad probabilidade probabilità puntuación вероятность""",
    "rank": "top rank best first second third 1st 2nd 3rd",
    "id": "id ids key index idx uid uuid guid row rownames instance inst filename file path 編號 编号 序號 序号",
    "filler": """is of for the value values test val valid validation raw 名稱 名称 値 值 結果 结果 값
        wert valeur valor valore значение значения tế dự""",
}
ROLE_OF_WORD = {word: role for role, words in WORDS.items() for word in words.split()}
OUTPUT_ROLES = ("prediction", "score")
VAGUE_OUTPUT_WORDS = frozenset({"output", "estimate", "estimated", "assigned", "scored"})
WEAK_TRUTH_WORDS = frozenset({"target", "targets", "expected"})
OUTCOME_WORDS = frozenset(
    [
        "churn",
        "churned",
        "exited",
        "attrition",
        "survived",
        "died",
        "default",
        "defaulted",
        "fraud",
        "diagnosis",
        "disease",
        "stroke",
        "diabetes",
        "spam",
        "purchased",
        "clicked",
        "converted",
        "approved",
        "readmitted",
        "price",
        "saleprice",
        "sales",
        "demand",
        "close",
        "quality",
        "rating",
    ]
)
LATER_WORDS = frozenset({"next", "future", "tomorrow", "ahead"})
_SIDE_OF_ANSWER = {"correct": "truth", "model": "prediction", "llm": "prediction"}
_PLACES = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3}

# With one of these words, a column tells about the model's output and is not that output: yhat_lower, score_rank.
SPREAD_WORDS = frozenset({"std", "sd", "se", "variance", "uncertainty", "entropy"})
_ABOUT_EITHER = f"""id ids date timestamp ms latency version threshold cutoff rank decile percentile fold
    {" ".join(SPREAD_WORDS)}"""
ABOUT_WORDS = {
    "prediction": f"""{_ABOUT_EITHER} lower upper lo hi low high min max ci interval error err residual diff
        difference correct time reason 正確 正确""".split(),
    "score": f"{_ABOUT_EITHER} lower upper ci band bucket bin".split(),
}
_PART_WORDS = {
    "train": """train training trn tr fit insample estimation 訓練 训练 訓練集 训练集 学習 학습 entrenamiento
        entraînement apprentissage treino treinamento addestramento обучение""",
    "validation": """val valid validation validate dev devel development eval tune tuning calibration calib oof
        驗證 验证 驗證集 验证集 検証 검증 validierung validación validacion validação validazione валидация""",
    "test": """test testing tst te holdout heldout outofsample outoftime oos oot 測試 测试 測試集 测试集 テスト 테스트
        prueba teste тест""",
}
PART_OF_WORD = {word: part for part, words in _PART_WORDS.items() for word in words.split()}
SPLIT_WORDS = frozenset({"split", "set", "subset", "partition", "dataset", "sample", "data", "part", "role", "phase"})
_PEOPLE = """patient user subject participant customer client person member respondent student employee speaker author
    applicant borrower player animal household family account driver writer worker kunde benutzer paciente usuario
    cliente utilisateur 病人 患者 用戶 用户 客戶 客户"""
_THINGS = """device question query prompt problem session conversation dialogue document doc video recording slide study
    sentence"""
PERSON_NOUNS, THING_NOUNS = frozenset(_PEOPLE.split()), frozenset(_THINGS.split())
_ROWS = """payment transaction visit image photo picture order ticket message review claim loan application call trip
    case scan product article post tweet comment booking invoice shipment"""
ROW_NOUNS = PERSON_NOUNS | THING_NOUNS | frozenset(_ROWS.split())
SHORT_UNIT_NAMES = {"pid": "patient", "mrn": "patient", "subj": "subject", "usubjid": "subject", "qid": "question",
                    "email": "person", "username": "user", "uid": "user", "sent": "sentence"}  # fmt: skip
MODEL_HEADERS = re.compile(
    r"(model|algorithm|algo|classifier|estimator|learner|method|system|llm|checkpoint|wflow|modell|modèle|modelo|模型)"
    r"( ?(name|id|version|type))?"
)
TARGET_HEADERS = re.compile(r"(target|variable|property|quantity|output|analyte|trait)( (name|variable|col|column))?")
WORD_HEADERS = re.compile(r"(?i)words?|tokens?|form|詞|词|字")
EMBEDDING_HEADERS = re.compile(r"(?i)embed|(^|[\W_])(emb|vector|vec)([\W_\d]|$)")
SEED_HEADERS = re.compile(
    r"(random |rng )?seed|random state|run|run (id|no|number)|rep|repeat|repetition|replicate|trial|attempt"
)
FOLD_HEADERS = re.compile(r"(cv |k ?|outer )?fold( (id|no|number|index))?|resample")
BOOKKEEPING = frozenset({"usage", "split", "fold", "resample", "config"})

_CODES = "code no nr number store shop site branch station zip postcode sku product item device sensor machine ward"
CODE_WORDS = frozenset(_CODES.split())
_MONTHS = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月",
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miércoles jueves viernes sábado domingo",
)
# The place of each month's name, and of each weekday's, whole or cut short.
CALENDAR_PLACES = [
    {name[:size]: place for names in languages for place, name in enumerate(names.split()) for size in (3, 4, 5, None)}
    for languages in (_MONTHS, _WEEKDAYS)
]
CORRECT_WORDS = frozenset(
    [
        "correct",
        "iscorrect",
        "correctness",
        "accurate",
        "match",
        "matches",
        "matched",
        "em",
        "acc",
        "passed",
        "pass",
        "success",
        "solved",
        "richtig",
        "korrekt",
        "correcto",
        "correto",
        "正確",
        "正确",
        "정답여부",
    ]
)
ERROR_WORDS = frozenset(
    [
        "error",
        "errors",
        "err",
        "residual",
        "residuals",
        "resid",
        "diff",
        "difference",
        "delta",
        "deviation",
        "ae",
        "se",
        "ape",
        "mae",
        "mse",
        "rmse",
        "mape",
        "loss",
        "fehler",
        "erreur",
        "erro",
        "誤差",
        "误差",
    ]
)
# With one of these, a column is a sideline to the truth: for other rows, for another time or on another scale.
EARLIER_WORDS = frozenset({"lag", "lagged", "shifted", "prev", "previous", "last", "current", "yesterday"})
SIDE_WORDS = EARLIER_WORDS | {"train", "training", "prior", "log", "scaled", "norm", "normalized"}
MODEL_WORDS = re.compile(
    r"(\w+ ){0,3}(xgb\w*|l(ight)? ?gbm?|cat ?boost|ada ?boost|gb(m|c|r|dt|cf)?|gradient boosting|"
    r"(random ?|r)forest|rf|svm|svr|svc|"
    r"decision ?tree|knn|mlp|ols|lasso|elastic ?net|logreg|(linear|logistic|ridge) ?regression|naive ?bayes|(bi)?lstm|"
    r"gru|cnn|rnn|transformer|\w*berta?|(res|eff|efficient|dense|mobile) ?net\d*|s?arimax?|prophet|ensemble|stacking|"
    r"gpt\w*|claude|gemini|llama\w*|llm|naive|persistence|neural ?net\w*|nnet|glmnet)( \w+){0,3}|"
    r"ridge|logistic|baseline|model (\w|\d\d)"
)
VERSION_WORDS = re.compile(r"model|[a-z]|[vm]?\d+|new|old|calibrated|cal|champion|challenger|base|tuned|final")
TRIVIAL_WORDS = EARLIER_WORDS | {"dummy", "random", "majority", "constant", "mean", "median", "zero", "seasonal"}
# (negative, positive)
YES_AND_NO = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive"), ("neg", "pos"),
              ("n", "y"), ("f", "t"), ("否", "是"), ("nein", "ja"), ("non", "oui"))  # fmt: skip
OPPOSITES = (*YES_AND_NO, ("incorrect", "correct"), ("wrong", "right"), ("fail", "pass"))

TOTAL_WORDS = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|count|合計|合计|總計|总计|小計|小计|平均", re.IGNORECASE
)
METRIC_WORDS = re.compile(
    r"(?i)(?<![a-z])(acc|accuracy|precision|recall|sensitivity|specificity|support|error|f1|auc|mae|mape|r?mse|r2|loss)"
    r"(?![a-z])|準確率|准确率"
)
REMARK = re.compile(
    r"\s*(#\s|//|\(\d+ rows?.*\)\s*$|(source|notes?|results?|summary|overall|exported|generated|end of)\b)",
    re.IGNORECASE,
)
ANSWER_FILE_WORDS = frozenset({"solution", "truth", "gold", "answer", "answers", "labels", "actual", "actuals"})

_CHINESE = "|".join(
    sorted(
        (word for word in (*ROLE_OF_WORD, *CORRECT_WORDS) if re.match("[\u3040-\u9fff\uac00-\ud7af]", word)),
        key=len,
        reverse=True,
    )
)
_CHEMICAL = re.compile(r"(?<![a-z])(p(H|K[adi]|[IE]C50)|[lL]ogP)(?![a-z])")  # whose p is no probability
_GLUED = re.compile(r"([a-z]{3})(predictions?|predicted|probabilit(?:y|ies))(?![a-z])")
_LOG_REG = re.compile(r"(?<![a-z])log[ _.-]reg(ression)?(?![a-z])")  # whose log is no logarithm
_MISSPELT = re.compile(r"pr(?!edic(tor|at))[a-z]{5,10}")
_OFTEN_MISSPELT, _LEAST_LIKENESS = ("prediction", "predicted", "probability"), 0.87
_RUSSIAN_ENDING = re.compile(r"(?<=[а-я]{4})(ые|ая|ое|ых|ие|их)$")
_WORD = re.compile(rf"{_CHINESE}|(?:(?!{_CHINESE})[^\W_])+")


@dataclass(frozen=True)
class Meaning:
    """`role` is truth, label, prediction, score, id or None. `rest` holds the header's other words."""

    role: str | None
    roles: frozenset[str]
    rest: tuple[str, ...]


def words(header: str) -> list[str]:
    header = _CHEMICAL.sub(lambda match: match[0].lower(), unicodedata.normalize("NFKC", header))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    parts: list[str] = []
    for word in _WORD.findall(_GLUED.sub(r"\1 \2", _LOG_REG.sub("logreg", spaced.casefold()))):
        numbered = re.fullmatch(r"(\D+)(\d+)", word)
        if numbered and numbered[1] in ROLE_OF_WORD:  # such as pred2
            parts.extend(numbered.groups())
        else:
            parts.append(_usual_form(word))
    return parts


def _usual_form(word: str) -> str:
    """The word for a role that this one is a misspelling or an inflection of, or else the word itself."""
    if word in ROLE_OF_WORD:
        return word
    if _MISSPELT.fullmatch(word):
        forms = get_close_matches(word, _OFTEN_MISSPELT, 1, _LEAST_LIKENESS)
    else:
        forms = [] if word.isascii() else [_RUSSIAN_ENDING.sub(ending, word) for ending in ("ый", "ий")]
    return next((form for form in forms if form in ROLE_OF_WORD), word)


@lru_cache(maxsize=2**15)
def meaning(header: str) -> Meaning:
    if header == INDEX:
        return Meaning("id", frozenset({"id"}), ())
    parts = words(header)
    roles = [ROLE_OF_WORD.get(word) for word in parts]
    if (
        len(parts) > 1
        and parts[0] in _SIDE_OF_ANSWER
        and parts[1] in ("answer", "response", "label", "class", "option")
    ):
        roles[:2] = _SIDE_OF_ANSWER[parts[0]], "label"
    # In prob_true and pred_target the later word names a class or the target, and is no role.
    lead = next((role for role in roles if role in ("truth", "prediction", "score")), None)
    if lead in OUTPUT_ROLES:
        roles = [None if role == "truth" else role for role in roles]
    if lead == "truth":  # true_output is no prediction
        roles = ["filler" if word == "output" else role for word, role in zip(parts, roles, strict=True)]
    order = ("score", "prediction") if "prediction" in roles else ("truth", "score", "label", "id")
    role = next((role for role in order if role in roles), None)
    if role == "label" and "id" in roles and parts[0] in WORDS["id"].split():
        role = "id"
    rest = tuple(word for word, word_role in zip(parts, roles, strict=True) if word_role is None)
    return Meaning(role, frozenset(filter(None, roles)), rest)


def place_of(header: str) -> int | None:
    """The number in pred_2, top2_score or second_guess, where the header has no other word of its own."""
    rest = meaning(header).rest
    if rest:
        return int(rest[0]) if re.fullmatch(r"[0-9]{1,5}", " ".join(rest)) else None
    return next((_PLACES[word] for word in words(header) if word in _PLACES), None)


# Words for ordered classes, from low to high. Those at one step are joined by a slash.
SCALES = tuple(
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in (
        "none/no, very low, low, medium/moderate/mid/middle/med/normal, high, very high, critical/urgent/extreme",
        "none/no/normal/healthy/absent, minimal/slight, mild, moderate, moderately severe, severe, very "
        "severe/critical/proliferative/extreme",
        "trivial, minor, moderate/normal, major, severe/critical, blocker/fatal",
        "very bad/very poor/terrible, bad/poor, fair/average/ok/okay/neutral, good, very good, great, excellent",
        "strongly disagree, disagree, somewhat disagree, neutral, somewhat agree, agree, strongly agree",
        "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
        "never, rarely/seldom, sometimes, often, usually, always",
        "xs/tiny, small, medium, large, xl/huge",
        "very easy, easy, medium/moderate, hard/difficult, very hard",
        "beginner, intermediate, advanced, expert",
        "1 star, 2 stars, 3 stars, 4 stars, 5 stars",
        "niedrig/gering, mittel, hoch",
        "faible/bas, moyen, élevé/haut",
        "bajo/baja, medio/media, alto/alta",
        "低, 中, 高",
    )
)
CUTOFF_HEADERS = re.compile(r"(?i)cut[ _-]?off([ _-]?(date|time))?|(forecast[ _-]?)?origin|issued([ _-]?at)?")
HORIZON_HEADERS = re.compile(r"(?i)h$|(forecast[ _-]?)?(horizon|step|lead)")

# What a model says when it gives no class.
NON_ANSWERS = frozenset(
    {
        "unknown",
        "unk",
        "unsure",
        "uncertain",
        "undecided",
        "unclear",
        "abstain",
        "refused",
        "refusal",
        "error",
        "invalid",
    }
    | {"timeout", "no answer", "unanswered", "unparsed", "?", "未知", "不明", "不確定", "不确定", "不知道"}
)
