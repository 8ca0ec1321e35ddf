"""Runs simulated and real cohorts through the public API, as a user's would go."""

import logging
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

import biomark

logging.getLogger("biomark").setLevel(logging.ERROR)
LABELS = {"column": "class", "case": "case", "control": "control"}


def save_matrix(path, values, ids, probes=None):
    """`values` is (samples, probes)."""
    probes = [f"g{at}" for at in range(values.shape[1])] if probes is None else probes
    pd.DataFrame(values.T, pd.Index(probes, name="probe"), ids).to_parquet(path)
    return path


@contextmanager
def analysed(values, samples, probes=None, **settings):
    """The result of a run as far as `rank`, in a folder that lasts for the block. A refusal gives None."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if settings.get("analysis") == "panel":
            analytes = pd.DataFrame(values, samples.index).add_prefix("A")
            pd.concat([samples, analytes], axis=1).to_csv(folder / "panel.csv", index=False)
            data, settings = {"source": folder / "panel.csv"}, settings | {"panel": {"simulations": 20}}
        else:
            samples.to_csv(folder / "samples.csv", index_label="sample")
            data = {"source": save_matrix(folder / "matrix.parquet", values, samples.index, probes)}
            data["samples"] = folder / "samples.csv"
        try:
            result = biomark.run({"data": data, "labels": LABELS, **settings}, folder / "out", "rank", jobs=1)
        except biomark.BiomarkError:
            result = None
        yield result


def sample_table(is_case, **columns):
    labels = ["case" if each else "control" for each in is_case]
    return pd.DataFrame({"class": labels, **columns}, [f"s{at:03}" for at in range(len(labels))])
