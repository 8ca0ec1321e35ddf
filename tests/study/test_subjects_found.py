"""Subjects that only the values give away, and groups that must not be taken for subjects."""

import numpy as np
import pytest
from support.flawed import design_of, noise, repeated, same_groups, shifts

SUBJECTS = np.arange(48) // 3
Y = SUBJECTS % 2


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", ["PID", "Proband", "x7"])
@pytest.mark.parametrize("share", [0.08, 0.8])
def test_a_column_of_any_name_is_confirmed(name, share, rng):
    decoy = rng.permutation(SUBJECTS)
    design = design_of(repeated(rng, SUBJECTS, 500, share, 2), Y, {"a": decoy, name: SUBJECTS + 100})
    assert same_groups(design.subjects, SUBJECTS) and design.fields["groups"].column == name
    assert "'groups: none'" in design.remarks.notes[-1]


@pytest.mark.parametrize("form", ["K{0:02}_{1}", "K{0:02}v{1}", "{0:02}.{1}", "lab-A{0:02}-t{1}-x", "K{0:02}{2}"])
def test_a_part_of_the_id_is_confirmed(form, rng):
    ids = [form.format(at // 3, at % 3 + 1, "abc"[at % 3]) for at in range(48)]
    design = design_of(repeated(rng, SUBJECTS, 500, 0.1), Y, ids=ids)
    assert same_groups(design.subjects, SUBJECTS) and design.fields["groups"].column == "sample"


@pytest.mark.parametrize("share", [0.25, 0.9])
@pytest.mark.parametrize("layout", ["even", "uneven", "paired"])
def test_repeats_that_no_field_names(layout, share, rng):
    sizes = {"even": 3, "uneven": rng.integers(1, 6, 20), "paired": 2}[layout]
    subjects = np.repeat(np.arange(20), sizes)
    y = np.arange(40) % 2 if layout == "paired" else subjects % 2
    design = design_of(repeated(rng, subjects, 1000, share, 2), y)
    assert same_groups(design.subjects, subjects) and "no field says so" in design.remarks.warnings[0]


def test_a_few_repeats_across_tissues_are_found(rng):
    subjects, tissue = np.r_[0:40, 0:5], np.r_[np.arange(40) // 2 % 2, 1, 1, 0, 0, 1]
    values = repeated(rng, subjects, 1000, 0.5) + 2 * shifts(rng, tissue, 1000)
    assert same_groups(design_of(values, subjects % 2, {"tissue": tissue}).subjects, subjects)


def test_people_are_found_above_their_technical_replicates(rng):
    specimens, people = np.arange(64) // 2, np.arange(64) // 4
    values = repeated(rng, specimens, 500, 0.8) + shifts(rng, people, 500)
    assert same_groups(design_of(values, people % 2, {"a": specimens, "b": people}).subjects, people)


@pytest.mark.parametrize("structure", ["subtypes", "nested", "factors", "uneven noise"])
def test_other_structure_is_no_subject(structure):
    for seed in range(5):
        rng, y = np.random.default_rng(seed), np.arange(60) % 2
        kinds = rng.integers(0, 3, 60) * 2 + (y if structure == "nested" else rng.integers(0, 2, 60))
        values = {
            "factors": noise(rng, 60, 500, 6),
            "uneven noise": rng.standard_t(3, (60, 500)) * rng.uniform(0.5, 2, (60, 1)),
        }.get(structure, noise(rng, 60, 500) + shifts(rng, kinds, 500))
        assert design_of(values, y, {"kind": kinds, "code": rng.integers(0, 30, 60)}).subjects.max() == 59


def test_a_named_person_is_trusted_and_a_guess_is_tested(rng):
    values, codes = noise(rng, 48, 500), rng.permutation(SUBJECTS)
    assert design_of(values, Y, {"donor": codes}).subjects.max() == 15
    design = design_of(values, Y, {"title": [f"AB{code + 100} {at}" for at, code in enumerate(codes)]})
    assert design.subjects.max() == 47 and "kept together" not in " ".join(design.remarks.notes)


def test_none_turns_the_search_off(rng):
    assert design_of(repeated(rng, SUBJECTS, 500, 0.6), Y, {"PID": SUBJECTS}, groups="none").subjects.max() == 47


def test_the_names_and_order_of_samples_change_nothing(rng):
    values, order = repeated(rng, SUBJECTS, 500, 0.15), rng.permutation(48)
    first, second = design_of(values, Y), design_of(values[order], Y[order])
    assert first.subjects.max() < 30 and same_groups(first.subjects[order], second.subjects)


@pytest.mark.parametrize("names", [[f"Ms {chr(65 + at)}" for at in SUBJECTS], SUBJECTS * 7 + 100])
def test_a_panels_names_under_any_heading(names, rng):
    design = design_of(repeated(rng, SUBJECTS, 6, 0.5), Y, {"Wer": names}, analysis="panel")
    assert same_groups(design.subjects, SUBJECTS)


@pytest.mark.parametrize("decimals", [3, 1])
def test_a_panels_copied_rows_with_gaps(decimals, rng):
    rows, values = np.r_[0:40, 3, 3, 8], noise(rng, 40, 8).round(3)
    values[[3, 5, 20], [0, 1, 2]] = np.nan
    values = np.vstack([values, values[rows[40:]].round(decimals)])
    design = design_of(values, rows % 2, analysis="panel")
    assert same_groups(design.subjects, rows) and "Duplicate rows" in design.remarks.warnings[0]


def test_ties_among_coarse_scores_are_no_subjects(rng):
    scores, y = rng.integers(1, 6, (300, 4)).astype(float), np.arange(300) % 2
    counts = rng.integers(50, 200, 300)
    assert design_of(np.c_[scores], y, analysis="panel").subjects.max() == 299
    assert design_of(np.c_[scores, counts], y, {"glucose": counts}, analysis="panel").subjects.max() == 299
