"""From the fetched cohort and the config to a Search."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomark.config.schema import Column, Config
from biomark.data.scale import settle_scale, to_log2
from biomark.data.tables import read_names
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, listing
from biomark.methods.entropy import MAX_SAMPLES
from biomark.methods.training import Expression
from biomark.signature.search import Search, candidates
from biomark.study.design import Design, check_batches, covariates, join_duplicates, make_design, make_folds
from biomark.study.fetch import stored_samples, stored_values

PAPER_CLASSIFIERS = ("linear_svm", "nu_svm", "knn", "random_forest", "naive_bayes")


@dataclass(frozen=True)
class Study:
    design: Design
    probes: pd.Index
    scale: str
    search: Search
    covariates: list[str]
    known_genes: list[str]


def _published_design(config: Config, metadata: pd.DataFrame) -> Design:
    """File order, and no subjects or batches: the paper had none."""
    none = Column(column="none")
    design = make_design(config.model_copy(update={"groups": none, "batch": none}), metadata)
    if len(design.classes) != 2:
        raise BiomarkError("The published protocol compares two classes. Name labels.case and labels.control.")
    order = np.argsort(metadata.index.get_indexer(design.ids))
    return replace(design, samples=design.samples.iloc[order], y=design.y[order])


def _check_no_class_code(values: np.ndarray, y: np.ndarray, probes: pd.Index) -> None:
    """Refuse a probe that has one value in each class: it is the label, under another name."""
    first = values[np.unique(y, return_index=True)[1]]
    suspects = np.flatnonzero(np.ptp(first, axis=0) > 0)
    for row, code in zip(values, y, strict=True):
        suspects = suspects[row[suspects] == first[code, suspects]]
    if len(suspects) and len(y) >= 12:
        raise BiomarkError(
            f"'{probes[suspects[0]]}' in the matrix is the class itself, in numbers. Move it to the sample table."
        )


def load_study(run: Run) -> Study:
    config, selection = run.config, run.config.selection
    published = config.protocol == "published"
    design = (_published_design if published else make_design)(config, stored_samples(run))
    check_batches(design)
    if len(design.y) > MAX_SAMPLES and (published or "frft_entropy" in selection.methods):
        raise BiomarkError(
            f"The FRFT takes at most {MAX_SAMPLES:,} samples. Set selection.methods to moderated_t, or use data.where."
        )
    audited, known_genes = covariates(config, design), read_names(config.known_genes)
    values, probes = stored_values(run.folder, design.ids)
    if (empty := np.isnan(values).all(axis=1)).any():
        raise BiomarkError(f"These samples have no values: {listing(design.samples.index[empty])}. Remove them.")
    _check_no_class_code(values, design.y, probes)
    scale = settle_scale(
        values,
        probes,
        design.ids,
        setting=config.data.scale,
        declared=None,
        floor=config.data.floor,
        remarks=design.remarks,
    )
    floor = np.log2(config.data.floor) if scale == "linear" else -np.inf
    expression = Expression(to_log2(values, scale, config.data.floor), floor)
    methods, classifiers = selection.methods, config.classifiers
    if published:
        methods, classifiers = ["frft_entropy"], [name for name in classifiers if name in PAPER_CLASSIFIERS]
        if not classifiers:
            raise BiomarkError(f"The published protocol has only these classifiers: {listing(PAPER_CLASSIFIERS)}.")
    else:
        design = join_duplicates(design, expression.log2)
    folds = make_folds(config, design)
    field = candidates(methods, selection.orders, min(selection.top, len(probes)), selection.sizes, classifiers)
    search = Search(expression, design.truth, folds, field, config.cv.seed, in_file_order=published)
    if len(design.batches) > 1:
        design.remarks.note(
            "Batches are centred on their training samples, blind to class, and performance is judged within batch. "
            "A batch that training did not see is left uncentred."
        )
    return Study(design, probes, scale, search, audited, known_genes)
