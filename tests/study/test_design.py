import numpy as np
import pandas as pd
import pytest
from support import run_study, simulate

from biomark import BiomarkError, load_config
from biomark.study.design import check_batches, make_design

LABELS = {"column": "class", "case": "case", "control": "control"}


def design(settings=None, n=24, **columns):
    config = load_config({"data": {"source": "m.tsv"}, "labels": LABELS, **(settings or {})})
    samples = pd.DataFrame(
        {"class": ["control"] * (n // 2) + ["case"] * (n // 2), **columns}, [f"s{at:02}" for at in range(n)]
    )
    return config, make_design(config, samples)


def test_labels_match_whatever_their_case_and_others_are_counted():
    made = design(**{"class": ["Control ", "CASE", "case.", "other"] * 6})[1]
    assert (
        made.outcome.sizes == {"control": 6, "case": 12} and "6 samples in no class: other (6)" in made.remarks.notes[0]
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"column": "clas"}, "Did you mean 'class'.*columns are: class"),
        ({"case": "cases"}, r"case \(12\), control \(12\)"),
        ({"case": "CONTROL"}, "both"),
    ],
)
def test_wrong_labels_list_what_exists(labels, message):
    with pytest.raises(BiomarkError, match=message):
        design({"labels": LABELS | labels})


def test_where_and_patterns():
    settings = {
        "data": {"source": "m", "where": {"Tissue": "blood"}},
        "labels": {"column": "title", "pattern": "^(.)_", "case": "A", "control": "C"},
    }
    made = design(settings, title=[f"{'AC'[at // 12]}_{at}" for at in range(24)], tissue=["blood", "brain"] * 12)[1]
    assert made.outcome.codes.tolist() == [1] * 6 + [0] * 6


@pytest.mark.parametrize(
    ("columns", "subjects"),
    [
        ({"Patient No.": [str(at // 2) for at in range(24)]}, 12),
        ({"title": [f"A_AN{1000 + at // 3}_{at}" for at in range(24)]}, 8),
        ({"title": [f"patient {at % 12} biopsy" for at in range(24)]}, 12),
        ({"title": [f"{at // 12} sample {at % 12}" for at in range(24)]}, 24),
        ({"title": [f"{'NC'[at // 12]}{100 + at % 12} kidney" for at in range(24)]}, 12),
        ({"title": [f"line {at // 2} rep{at % 2}" for at in range(24)]}, 12),
        ({"title": [f"{'AB'[at // 12]} rep{at % 12}" for at in range(24)]}, 24),
        ({"subject age": [str(at % 5) for at in range(24)]}, 24),
    ],
)
def test_plain_subjects_are_used_by_default(columns, subjects):
    assert design(**columns)[1].subjects.max() + 1 == subjects
    assert design({"groups": "none"}, **columns)[1].subjects.max() + 1 == 24


def test_batch_that_coincides_with_class_is_refused():
    with pytest.raises(BiomarkError, match="coincide"):
        check_batches(design(**{"scan batch": np.repeat(["a", "b"], 12)})[1])


def test_small_classes_get_fewer_folds_or_a_refusal():
    summary = run_study("a", *simulate(6, 6), cv={}).summary
    assert summary["folds"] == 6 and "Using 6 folds" in " ".join(summary["notes"])
    with pytest.raises(BiomarkError, match="Too few samples"):
        design(n=4)
