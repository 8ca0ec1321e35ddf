"""Crosses each ordinary flaw with strengths, sizes and spellings, on simulated noise and with a true signal planted.

Usage: python flaws.py COHORTS [FLAW]...

A refusal counts as no signal.
"""

import sys
from itertools import cycle, islice, product

import numpy as np
import pandas as pd
from calibration import cohort
from studies import analysed

SIZES = (30, 48, 80)
STRENGTHS = (0.3, 0.6, 1.0)
PLANTED = 2.0
SEARCH = {"headline": "auto", "selection": {"orders": [0, 0.5], "sizes": [20]}}


def is_case(samples):
    return (samples["class"] == "case").to_numpy()


def mostly_by_class(rng, samples, levels):
    """Batch codes, four fifths of which follow the class."""
    side = is_case(samples) ^ (np.arange(len(samples)) % 5 == 0)
    return side * (levels // 2) + rng.integers(levels // 2, size=len(samples))


def level(rng, values, samples, strength, spelling):
    return values + strength * (-1) ** spelling * is_case(samples)[:, None], samples, SEARCH


def gaps(rng, values, samples, strength, spelling):
    """On every probe, on a third of them, or under a detection limit."""
    rate, cases = 0.4 * strength, is_case(samples)[:, None]
    if spelling % 3 == 2:
        missing = values < np.where(cases, np.quantile(values[:, 10:], rate), np.quantile(values, 0.02))
    else:
        affected = np.arange(values.shape[1]) % (1 + 2 * (spelling % 3)) == 0
        missing = rng.random(values.shape) < np.where(cases & affected, rate, 0.02)
    return np.where(missing, np.nan, values), samples, SEARCH


def repeats(rng, values, samples, strength, spelling):
    """Two or three samples of each subject, named by a column, by part of the id, or not at all."""
    subject = np.repeat(np.arange(len(values)), 2 + spelling % 2)
    values = values[subject] + rng.normal(size=(len(subject), values.shape[1])) * values.std(axis=0) * 0.5 / strength
    samples = samples.iloc[subject].set_axis([f"x{at:03}" for at in rng.permutation(len(subject))])
    if spelling % 4 == 0:
        samples = samples.set_axis([f"K{code + 100}_{at}" for at, code in enumerate(subject)])
    elif spelling % 4 < 3:
        samples = samples.assign(**{("pid", "Teilnehmer")[spelling % 4 - 1]: 500 + subject})
    return values, samples, {"headline": "fixed"}


def batch_column(codes, spelling):
    days = pd.Timestamp("2021-03-01") + pd.to_timedelta(17 * codes, "D")
    columns = [
        {"scan date": days.strftime("%Y-%m-%d")},
        {"hybridised on": days.strftime("%d %b %Y")},
        {"Datum": days.strftime("%d.%m.%Y")},
        {"plate": [f"P{code}" for code in codes]},
        {"Sentrix_ID": 5522887032 + codes},
        {"centre": np.array(["Oslo", "Lund", "Bern", "Gent"])[codes]},
    ]
    return columns[spelling % len(columns)]


def batches(rng, values, samples, strength, spelling):
    codes = mostly_by_class(rng, samples, 2 + 2 * (spelling % 2))
    offsets = strength * values.std(axis=0) * rng.normal(size=(4, values.shape[1]))
    return values + offsets[codes], samples.assign(**batch_column(codes, spelling)), {"headline": "fixed"}


def panel_bookkeeping(rng, values, samples, strength, spelling):
    cases, n = is_case(samples), len(samples)
    columns = [
        {"Age (y)": (rng.normal(40, 8, n) + 20 * strength * cases).round()},
        {"Geschlecht": 1 + (rng.random(n) < 0.5 + 0.45 * strength * np.where(cases, 1, -1))},
        {"tube": 100 + np.arange(n) + 50 * cases},
        {"Plate no.": 1 + mostly_by_class(rng, samples, 4)},
        {"received": 44200 + rng.integers(0, 90, n) + (100 * strength * cases).astype(int)},
    ]
    return values[:, 6:14], samples.assign(**columns[spelling % len(columns)]), {"analysis": "panel"}


def panel_repeats(rng, values, samples, strength, spelling):
    subject = np.repeat(np.arange(len(values)), 3)
    values, samples = values[subject, 6:16], samples.iloc[subject].reset_index(drop=True)
    if spelling % 3 == 2:
        return values.round(3), samples, {"analysis": "panel"}
    names = {("Name", "Proband")[spelling % 3]: [f"Person {chr(65 + at // 26)}{chr(65 + at % 26)}" for at in subject]}
    noise = rng.normal(size=values.shape) * values.std(axis=0) * 0.2 / strength
    return (values + noise).round(3), samples.assign(**names), {"analysis": "panel"}


def panel_batches(rng, values, samples, strength, spelling):
    values, samples, _ = batches(rng, values[:, 6:14], samples, 2 * strength, spelling)
    return values, samples, {"analysis": "panel"}


FLAWS = {
    flaw.__name__: flaw for flaw in (level, gaps, repeats, batches, panel_bookkeeping, panel_repeats, panel_batches)
}


def signals(flaw, effect, cohorts):
    found = 0
    for seed, (size, strength) in enumerate(islice(cycle(product(SIZES, STRENGTHS)), cohorts)):
        rng = np.random.default_rng([seed, *flaw.__name__.encode()])
        values, samples, settings = flaw(rng, *cohort(rng, size, effect=effect), strength, spelling=seed // 9)
        with analysed(values, samples, **settings) as run:
            found += run is not None and run.summary["verdict"] == "signal"
    return f"{found} of {cohorts}"


def main(cohorts, *names):
    print("| Flaw | Signal on noise | True signal found |\n|---|--:|--:|")
    for name in names or FLAWS:
        print(f"| {name} | {signals(FLAWS[name], 0, int(cohorts))} | {signals(FLAWS[name], PLANTED, 54)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
