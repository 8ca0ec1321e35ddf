"""A small simulated study for each analysis, with subjects, batches and gaps, in which every setting matters."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from biomark.registry import CLASSIFIERS

ANALYSES = ("signature", "trees", "panel")
KINDS = (*ANALYSES, "survival", "continuous", "counts", "cohorts")
NO_CLASSES = {"labels": None, "selection": {}, "classifiers": list(CLASSIFIERS), "headline": "fixed"}


def cohort(seed=0, probes=120):
    """Linear values (probes, samples) of 24 subjects with two samples each, and their sample table."""
    rng = np.random.default_rng(seed)
    subject = np.arange(48) // 2
    y, batch, stage = subject % 2, subject // 2 % 2, subject % 2 * (1 + subject // 12)
    log2 = rng.normal(7, 1.2, (probes, 1)) + rng.normal(0, 0.5, (probes, 24))[:, subject]
    log2 += rng.normal(0, 0.5, log2.shape) + 0.6 * batch
    log2[:30] += np.linspace(-1.4, 1.4, 30)[:, None] * y
    log2[30:34] += 0.8 * stage
    log2[rng.random(log2.shape) < 0.02] = np.nan
    ids = pd.Index([f"s{at:02}" for at in range(48)], name="sample")
    columns = {
        "class": np.array(["control", "case"])[y],
        "patient": [f"P{at:02}" for at in subject],
        "batch": np.array(["A", "B"])[batch],
        "stage": np.array(["none", "early", "late"])[stage],
        "age": 30 + subject * 7 % 24,
        "months": 40 - 14 * y + subject * 5 % 24,
        "died": (subject // 4 % 2 == y) * 1,
        "ward": np.array(["east", "west", "east"])[subject // 4 % 3],
        "code": [f"{'xy'[at % 2]}-{at % 3 and 1}" for at in subject],
    }
    return pd.DataFrame(2**log2, [f"p{at:03}" for at in range(probes)], ids).round(3), pd.DataFrame(columns, ids)


def write(analysis, matrix, samples, folder="."):
    """The config, as a mapping."""
    folder = Path(folder).resolve()
    folder.mkdir(exist_ok=True)
    config = {"analysis": analysis, "labels": {"column": "class", "case": "case", "control": "control"}}
    config["permutations"] = 4
    if analysis == "panel":
        analytes = np.log2(matrix.iloc[8:22:2].T).round(3)
        analytes["p023"] = analytes.iloc[:, :3].sum(axis=1) + np.log2(matrix.iloc[100]).round(3)
        samples.drop(columns=["age", "months", "died"]).join(analytes).to_csv(folder / "panel.csv")
        return config | {
            "data": {"source": str(folder / "panel.csv")},
            "cv": {"folds": 3},
            "panel": {"simulations": 20},
        }
    matrix.to_csv(folder / "matrix.csv", index_label="probe")
    samples.to_csv(folder / "samples.csv")
    symbols = [f"RPL{at}" if at >= len(matrix) - 20 else f"G{at}" for at in range(len(matrix))]
    pd.DataFrame({"symbol": symbols}, matrix.index).to_csv(folder / "probes.csv", index_label="probe")
    files = {"source": "matrix.csv", "samples": "samples.csv", "annotation": "probes.csv"}
    config["data"] = {key: str(folder / name) for key, name in files.items()}
    if analysis == "trees":
        return config | {"targets": ["class", "stage"], "trees": {"width": 5}}
    search = {"selection": {"orders": [0.5], "top": 20, "sizes": [5]}, "classifiers": ["naive_bayes"]}
    return config | search | {"cv": {"folds": 3}}


def of_kind(kind, folder="."):
    """Write one of KINDS, whose config names its files by relative paths. Gives the config's path."""
    folder, (matrix, samples) = Path(folder), cohort()
    config = write(kind if kind in ANALYSES else "signature", matrix, samples, folder) | {"permutations": 39}
    config["data"] = {key: Path(path).name for key, path in config["data"].items()}
    if kind == "signature":
        config["cv"]["repeats"] = 2
    elif kind not in ANALYSES:
        config |= NO_CLASSES | {"labels": config["labels"], "gene_sets": ["sets.gmt"]}
        (folder / "sets.gmt").write_text(
            "".join(f"S{at}\t\t" + "\t".join(f"G{at + n}" for n in range(15)) + "\n" for at in (0, 50))
        )
    if kind == "survival":
        config |= {"labels": None, "outcome": {"time": "months", "event": "died"}, "clinical": ["age"]}
    if kind == "continuous":
        config |= {"labels": None, "outcome": {"column": "months"}}
    if kind == "counts":
        matrix.fillna(0).round().astype(int).to_csv(folder / "matrix.csv", index_label="probe")
        config["data"]["scale"] = "counts"
    if kind == "cohorts":
        cohort(1)[0].to_csv(folder / "other.csv", index_label="probe")
        data, _ = config.pop("data"), config.pop("cv")
        config["cohorts"] = [{"name": "a", "data": data}, {"name": "b", "data": data | {"source": "other.csv"}}]
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder / "config.yaml"


def results(folder):
    """The bytes of every result in a run folder, less the records that merely echo the config."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".biomark" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files if path.name != "run.json"}
