"""What a run reports on simulated cohorts whose truth is known.

Usage: python calibration.py noise COHORTS [HEADLINE]    the signature on pure noise
       python calibration.py others COHORTS              trees and panels on pure noise
       python calibration.py coverage COHORTS            intervals against each model's AUC on 2,000 new subjects
"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score
from studies import analysed, sample_table, save_matrix

import biomark

PROBES = 500
DESIGNS = ((20, 1), (36, 1), (60, 1), (146, 1), (48, 3))


def cohort(rng, subjects, copies=1, effect=0.0, probes=PROBES):
    """Log2 values with five latent factors, and 44% controls. Ten probes carry the effect, in standard deviations."""
    platform = np.random.default_rng(probes)
    level, spread = platform.normal(8, 1.5, probes), platform.uniform(0.2, 1.2, probes)
    is_case, subject = np.arange(subjects) >= round(0.44 * subjects), np.arange(subjects * copies) // copies
    z = rng.normal(size=(subjects, probes)) + rng.normal(size=(subjects, 5)) @ platform.normal(0, 0.25, (5, probes))
    z[:, :10] += effect * is_case[:, None] * np.resize([1, -1], min(probes, 10))
    z = z[subject] + (rng.normal(0, 0.5, (len(subject), probes)) if copies > 1 else 0)
    return level + spread * z, sample_table(is_case[subject], **({"patient": subject} if copies > 1 else {}))


def noise(cohorts, headline="auto"):
    print("| Subjects | Samples each | Mean AUC | Signal | Search leads | Covers 0.5 |\n|--:|--:|--:|--:|--:|--:|")
    for subjects, copies in DESIGNS:
        rows = []
        for seed in range(int(cohorts)):
            with analysed(*cohort(np.random.default_rng([subjects, seed]), subjects, copies), headline=headline) as run:
                auc, summary = run.summary["estimate"]["auc"], run.summary
            covers = auc["low"] <= 0.5 <= auc["high"]
            rows.append([auc["value"], summary["verdict"] == "signal", summary["headline"] == "search", covers])
        print(
            "| {} | {} | {:.3f} | {:.1%} | {:.1%} | {:.1%} |".format(subjects, copies, *np.mean(rows, axis=0)),
            flush=True,
        )


def others(cohorts):
    for analysis, probes, settings in (("trees", PROBES, {"trees": {"width": 1}}), ("panel", 6, {})):
        signals = 0
        for seed in range(int(cohorts)):
            rng = np.random.default_rng([probes, seed])
            with analysed(*cohort(rng, rng.integers(16, 61), probes=probes), analysis=analysis, **settings) as run:
                signals += run.summary["verdict"] == "signal"
        print(f"| {analysis} | {signals} of {cohorts} |", flush=True)


def coverage(cohorts):
    print("| Subjects | Effect | True AUC | Estimate | Covered |\n|--:|--:|--:|--:|--:|")
    for subjects, effect in ((20, 1.0), (36, 0.6), (36, 1.2), (60, 0.5), (60, 0.9), (146, 0.3), (146, 0.6)):
        rows = []
        for seed in range(int(cohorts)):
            rng = np.random.default_rng([subjects, seed])
            with analysed(*cohort(rng, subjects, effect=effect), headline="fixed", permutations=0) as run:
                values, samples = cohort(rng, 2000, effect=effect)
                calls = biomark.predict(
                    run.folder, save_matrix(run.folder.parent / "new.parquet", values, samples.index)
                )
                truth, auc = roc_auc_score(samples["class"] == "case", calls["score"]), run.summary["estimate"]["auc"]
            rows.append([truth, auc["value"], auc["low"] <= truth <= auc["high"]])
        print("| {} | {} | {:.3f} | {:.3f} | {:.0%} |".format(subjects, effect, *np.mean(rows, axis=0)), flush=True)


if __name__ == "__main__":
    {"noise": noise, "others": others, "coverage": coverage}[sys.argv[1]](*sys.argv[2:])
