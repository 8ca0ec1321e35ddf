"""The stages that fit to all subjects: the paper's tables, and the model."""

import numpy as np
import pandas as pd

from biomark.analyses.common.export import export
from biomark.analyses.panel import descriptive, fitted
from biomark.analyses.panel.scores import MARKERS, procedure, told_apart
from biomark.analyses.panel.study import fitted_rows, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.methods.panel.components import principal_components
from biomark.methods.panel.models import Models
from biomark.remarks import Remarks
from biomark.steps.model import fit

TABLES = (
    *("variables", "correlations", "components", "loadings", "tests", "markers", "roc", "delong", "clustering"),
    *("discriminant_models", "discriminant_coefficients", "discriminant_steps"),
    *("logistic_models", "logistic_coefficients", "logistic_steps", "hosmer_lemeshow"),
)
FITTED = "parts/fitted.json"


@stage("rank", *(f"{name}.parquet" for name in TABLES), FITTED)
def fitted_tables(run: Run) -> Artifacts:
    study, settings, seed, remarks = run.once(load_study), run.config.panel, run.config.cv.seed, Remarks()
    design, names = study.design, told_apart(study.probes.tolist())
    rows, X = fitted_rows(study, remarks)
    models = Models(X, design.outcome.codes[rows] == 1, settings.removal, settings.priors)
    pca = principal_components(models.X, models.is_case)
    logistic, probabilities = fitted.logistic_tables(models, names, remarks)
    discriminant, functions = fitted.discriminant_tables(models, names, remarks)
    subjects = probabilities | functions | {"pc": pca.scores[:, pca.separating], "zsum": models.z.sum(axis=1)}
    keys = [key for key in MARKERS if key in subjects or key == settings.model]
    combined = {MARKERS[key]: subjects.get(key, np.zeros(len(models.X))) for key in keys}
    components = {f"pc{at + 1}": scores for at, scores in enumerate(pca.scores.T[:3])}
    who = {"sample": design.samples.index[rows], "label": design.outcome.labels[rows]}
    tables = {
        "variables": descriptive.t_tests(models, names),
        **descriptive.component_tables(models, names, pca, settings, seed, remarks),
        "correlations": fitted.correlation_screen(models, names, remarks),
        **discriminant,
        **logistic,
        **descriptive.roc_tables(models, names, combined),
        "markers": pd.DataFrame(who | subjects | components),
        "clustering": descriptive.clustering(models, names, seed, remarks),
    }
    return {FITTED: remarks, **{f"{name}.parquet": table for name, table in tables.items()}}


@stage("rank", "model.json")
def model(run: Run) -> Artifacts:
    study = run.once(load_study)
    return {"model.json": export(run, study, fit(procedure(run, run.config.panel.model), study.data))}
