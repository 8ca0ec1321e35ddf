"""Recognising the fields that plainly hold classes, subjects, batches and covariates."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from biomark.config.schema import Column
from biomark.data.cells import words
from biomark.data.subjects import PERSON, id_columns
from biomark.study.fields import as_numbers, levels

FEWEST_SUBJECTS = 3
SUBJECT_NAME = re.compile(rf"{PERSON}s?( ?(id|identifier|no|nr|number|code|name))?|(case|brain|twin pair|family) id")
NUMBERED_PERSON = rf"(?i)(?<![a-z]){PERSON}[ _#-]*([a-z]?\d+)"
BATCH_NAME = re.compile(r"(.* )?batch( ?(id|no|nr|number|name|code))?|run( (id|no|number))?")
COVARIATE_NAME = re.compile(
    r"\b(age|sex|gender|bmi|rin|pmi|race|ethnicity|smoker|smoking|tissue|region|site|cent(er|re))\b"
)
LABEL_NAME = re.compile(r"\b(class|group|diagnosis|disease|status|condition|phenotype|label|outcome|state|treatment)\b")
CONTROL_WORDS = (
    r"controls?|ctrls?|ctl|ctr|cntr?l|controle|contrôle|controllo|kontroll?e?n?|témoins?",
    r"healthy|normal|hcs?|hv|nc|cn|nl|con|td|neu|neurotypical|typical|unaffected|volunteers?|gesund|sano|sain|"
    r"untreated|uninfected|unexposed|unstimulated|vehicle|placebo|sham|mock|dmso|wt|wild ?type|reference",
    r"benign|adjacent|nat|nt|baseline|pre|before|naive|neg|negative|no|none|never|absent|false|0|good|non ?\w+|"
    r"not \w+|without \w+|\w+ free",
)
"""What controls are called, the surest words first."""
SEPARATORS = " _,;:-"


def _extract(titles: pd.Series, pattern: str) -> pd.Series:
    return titles.str.extract(pattern, expand=False).fillna("")


def _title_fields(samples: pd.DataFrame) -> Iterator[tuple[Column, pd.Series]]:
    """The titles' first, second, ... tokens."""
    titles = "".join(samples.get("title", []))
    marks = "".join(mark for mark in SEPARATORS if mark in titles) or " "
    for at in range(8 if titles else 0):
        pattern = "^" + f"(?:[^{marks}]+[{marks}]+){{{at}}}" * (at > 0) + f"([^{marks}]+)"
        tokens = _extract(samples["title"], pattern)
        if all(tokens):
            yield Column(column="title", pattern=pattern), tokens


def _repeats(values: pd.Series) -> bool:
    codes, names = levels(values)
    return 3 <= len(names) < (codes >= 0).sum()


def subject_field(samples: pd.DataFrame, y: np.ndarray | None) -> Column | None:
    """A field that names a subject more than once."""
    for name in samples.columns:
        if SUBJECT_NAME.fullmatch(words(name)) and _repeats(samples[name]):
            return Column(column=name)
    for name in ("title", "sample"):
        texts = samples.get(name, samples.index.to_series() if name == "sample" else None)
        if texts is not None and _repeats(_extract(texts, NUMBERED_PERSON)):
            return Column(column=name, pattern=NUMBERED_PERSON)
    for field, tokens in _title_fields(samples):
        # A bare number, `rep1` or `24h` is no id. One like AN11989 is, if each is used only a few times.
        is_id = tokens.str.fullmatch(r"(?i)(?!rep|batch|day|week|time|run)[a-z]+\d{2,}[a-z]?\d*").mean() > 0.8
        if is_id and _repeats(tokens) and tokens.nunique() >= max(6, len(tokens) / 8):
            return field
        # Shorter codes count only when they never cross a class.
        is_code = tokens.str.fullmatch(r"(?=.*\d)\w{3,}").all() and tokens.nunique() >= max(10, len(tokens) / 4)
        if (
            is_code
            and _repeats(tokens)
            and y is not None
            and (pd.Series(y).groupby(tokens.to_numpy()).nunique() == 1).all()
        ):
            return field
    return _title_pattern(samples["title"], y) if "title" in samples.columns else None


def repeated_id(table: pd.DataFrame) -> Column | None:
    """In a panel, an id that occurs twice marks one subject's rows."""
    repeated = (name for name in id_columns(table) if table[name][table[name] != ""].duplicated().any())
    return next((Column(column=name) for name in repeated), None)


def is_guess(subject: Column) -> bool:
    """Whether `subject_field` went by the mere shape of the titles, and not by a word for a person."""
    return subject.pattern not in (None, NUMBERED_PERSON)


def _title_pattern(titles: pd.Series, y: np.ndarray | None) -> Column | None:
    """Pairs such as N035 and C035, or replicates of more samples than there are classes."""
    paired, replicated = r"^[A-Za-z]{1,2}(\d+)\b", r"(?i)^(.+?)[ _,-]*rep(?:licate)?[ _]?\d+$"
    numbers, stems = _extract(titles, paired), _extract(titles, replicated)
    # Numbers that merely count the samples of each class pair nothing.
    if all(numbers) and numbers.duplicated().sum() >= 3 and _repeats(numbers) and max(map(int, numbers)) > len(titles):
        return Column(column="title", pattern=paired)
    if all(stems) and _repeats(stems) and y is not None and stems.groupby(y).nunique().min() >= FEWEST_SUBJECTS:
        return Column(column="title", pattern=replicated)
    return None


def batch_field(samples: pd.DataFrame) -> Column | None:
    def is_batch(values: pd.Series) -> bool:
        return 2 <= len(levels(values)[1]) <= len(values) / 3

    for name in samples.columns:
        if BATCH_NAME.fullmatch(words(name)) and is_batch(samples[name]):
            return Column(column=name)
    pattern = r"(?i)(batch[ _#-]?[a-z0-9]+)"
    if "title" in samples.columns and all(tokens := _extract(samples["title"], pattern)) and is_batch(tokens):
        return Column(column="title", pattern=pattern)
    return None


def covariate_fields(samples: pd.DataFrame) -> list[str]:
    def is_informative(values: pd.Series) -> bool:
        distinct = len(levels(values)[1])
        return distinct >= 2 and (distinct <= 12 or as_numbers(values) is not None)

    return [name for name in samples.columns if COVARIATE_NAME.search(words(name)) and is_informative(samples[name])]


def control_value(names: list[str]) -> str | None:
    """The one value that reads most like a control. `not healthy` does not."""
    for known in CONTROL_WORDS:
        pattern = re.compile(rf"(?<!\bnon )(?<!\bnot )\b(?:{known})(?:(?<=[a-z])\d+)?\b")
        if likely := [name for name in names if pattern.search(words(name))]:
            exact = [name for name in likely if pattern.fullmatch(words(name))]
            best = exact or likely
            return best[0] if len(best) == 1 else None
    return None


def label_fields(samples: pd.DataFrame) -> list[tuple[Column, pd.Series]]:
    """Fields that could be the class, the likeliest first."""

    def promise(option: tuple[Column, pd.Series]) -> tuple[float, int]:
        name, names = words(option[0].column), levels(option[1])[1]
        points = 2 * bool(LABEL_NAME.search(name)) + 1.5 * bool(control_value(names)) + 0.5 * (len(names) == 2)
        points -= 3 * bool(COVARIATE_NAME.search(name) or BATCH_NAME.fullmatch(name)) + bool(option[0].pattern)
        codes = levels(option[1])[0]
        points -= 3 * (np.sort(np.bincount(codes[codes >= 0]))[-2] < FEWEST_SUBJECTS) + 3 * bool(
            re.match(r"rep\d", names[0])
        )
        return -points - 2 * np.mean(codes >= 0), len(names)

    options = [(Column(column=name), samples[name]) for name in samples.columns] + list(_title_fields(samples))
    most = min(8, len(samples) // 2)
    return sorted((option for option in options if 2 <= len(levels(option[1])[1]) <= most), key=promise)
