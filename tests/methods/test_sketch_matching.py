"""Sketches tell subjects from whatever strangers share."""

import numpy as np
import pandas as pd
import pytest
from support import shared

from biomark.methods.sketch_matching import recognise
from biomark.methods.sketches import sketch, spread


def found(old, new, one_unit=True, visits=1):
    probes = spread(old.shape[1])
    names, subject = [""] * len(probes), np.arange(len(old)) // visits
    sketches = sketch(old[:, probes], subject, np.zeros(len(old), int), names, names, one_unit)
    return recognise(sketches, new[:, probes], np.arange(len(new)), np.zeros(len(new), int))


@pytest.mark.parametrize("strength", [0.5, 1, 4])
@pytest.mark.parametrize("kinds", [2, 6])
def test_shared_subtypes_are_no_subjects_and_hide_no_copy(kinds, strength):
    rng = np.random.default_rng(0)
    usual = rng.normal(0, 2, 600) + rng.normal(0, strength, (kinds, 600))[np.arange(48) % kinds]
    old, new = usual + rng.normal(size=(2, 48, 600))
    assert not found(old, new).recognised.any()
    new[5] = old[9].round(1)
    assert np.flatnonzero(found(old, new).recognised).tolist() == [5]


def test_a_subject_with_several_training_samples_is_recognised():
    rng = np.random.default_rng(0)
    people = rng.normal(0, 2, 600) + rng.normal(size=(40, 600))
    old = people[:20].repeat(4, axis=0) + rng.normal(0, 0.7, (80, 600))
    new = people[19:] + rng.normal(0, 0.7, (21, 600))
    assert np.flatnonzero(found(old, new, visits=4).recognised).tolist() == [0]


def test_the_second_visit_of_a_panel_shows_as_a_whole():
    rng = np.random.default_rng(0)
    old, new, strangers = rng.normal(size=(3, 80, 20))
    assert found(old, old + 0.6 * new, one_unit=False).pervasive
    assert not found(old, strangers, one_unit=False).recognised.any()


def test_rows_with_nothing_detected_are_not_one_subject():
    old, new = np.random.default_rng(0).lognormal(size=(2, 60, 20))
    old[:8] = new[:8] = 0
    assert not found(old, new, one_unit=False).recognised.any()


@pytest.mark.parametrize("name", ["alon_colon", "golub_leukemia", "west_breast"])
def test_real_halves_are_strangers(name):
    halves = pd.read_csv(shared("reference/halves.tsv"), sep="\t").query("set == @name")
    matrix = pd.read_csv(shared(f"data/sets/{name}/expression.tsv.gz"), sep="\t", index_col=0)
    values, first = matrix[halves["sample"]].to_numpy().T, halves["split1"].to_numpy() == 1
    assert not found(values[first], values[~first]).recognised.any()
    assert found(values[first], values[first].round(1)).recognised.all()
