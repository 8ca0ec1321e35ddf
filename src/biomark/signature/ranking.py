"""The rank stage: the winner, its corrected estimate, and the models."""

from typing import Any

import numpy as np
import pandas as pd

from biomark.engine.model_file import model_text
from biomark.engine.stage import Artifacts, Run
from biomark.methods import registry
from biomark.methods.performance import verdict
from biomark.methods.stability import nogueira
from biomark.signature.audit import audit
from biomark.signature.biomarkers import biomarker_table, fold_panels, known_overlap, ranked_probes
from biomark.signature.evaluation import stored_scores
from biomark.signature.model import SignatureModel, refit
from biomark.signature.permutation import permutation_test
from biomark.signature.score_table import rank_scores
from biomark.signature.search import Candidate
from biomark.signature.study import load_study
from biomark.study.fetch import stored_remarks
from biomark.study.summary import summary
from biomark.study.wording import in_words, interval


def describe(candidate: Candidate) -> str:
    order = "" if candidate.p is None else f" at p = {candidate.p:g}"
    selector, classifier = registry.selector(candidate.method), registry.classifier(candidate.classifier)
    return f"{classifier.label} on {candidate.top} probe{'s' * (candidate.top > 1)} chosen by {selector.label}{order}"


def ranked_artifacts(results: dict[str, Any], ranking: pd.DataFrame, biomarkers: pd.DataFrame) -> Artifacts:
    """What the rank stage writes under either protocol. The summary gets the rows that the console prints."""
    printed = {"ranking": ranking.to_dict("records"), "top_biomarkers": biomarkers.head(10).to_dict("records")}
    return {
        "ranking.parquet": ranking,
        "biomarkers.parquet": biomarkers,
        "biomarkers.tsv": biomarkers,
        "summary.json": results | printed,
    }


def _export(run: Run, candidate: Candidate) -> tuple[str, pd.DataFrame]:
    study = run.once(load_study)
    panel, table = ranked_probes(run, candidate)
    model = SignatureModel(
        classes=study.design.classes,
        probes=table["probe"].tolist(),
        symbols=table["symbol"].tolist(),
        platform=run.json("source.json")["platform"],
        scale=study.scale,
        floor=run.config.data.floor,
        batches=study.design.batches,
        fitted=refit(study.search, candidate, panel),
    )
    return model_text("signature", model, model.fitted.scaling.mean, model.fitted.scaling.sd), table


def rank(run: Run) -> Artifacts:
    study = run.once(load_study)
    search, field = study.search, study.search.candidates
    remarks = stored_remarks(run) + study.design.remarks
    correction = search.correction(stored_scores(run))
    winners = correction.ranking()[0][0]
    compacts = correction.compact(winners)
    winner, compact = field[winners[0]], field[compacts[0]]
    estimate, compact_estimate = correction.estimate(winners), correction.estimate(compacts)

    selectors: dict[str, Any] = {}
    for method in dict.fromkeys(candidate.method for candidate in field):
        picks = correction.ranking(np.flatnonzero([candidate.method == method for candidate in field]))[0][0]
        own = estimate if np.array_equal(picks, winners) else correction.estimate(picks)
        selectors[method] = {"winner": field[picks[0]]._asdict(), "estimate": own}

    permutation = permutation_test(run, search, estimate["auc"]["value"]) if run.config.permutations else None
    conclusion = verdict(estimate["auc"], permutation["p"] if permutation else None)
    biomarkers = biomarker_table(run, winner, remarks)
    if conclusion == "signal" and winner.p is not None and (biomarkers["p_adjusted"].head(10) < 0.05).mean() < 0.5:
        remarks.warn(
            "Most of the top ten probes do not differ between the classes on their own (adjusted p of 0.05 or more). "
            "FRFT entropy ranks by unevenness, so it is the panel as a whole that carries the signal."
        )
    covariates = audit(study, correction, winners, remarks)
    known = known_overlap(run, study, biomarkers, remarks)
    (model, _), (compact_model, compact_probes) = _export(run, winner), _export(run, compact)
    ranking = rank_scores(run.table("scores.parquet"))[0]

    lead = (
        f"Corrected for picking the best of {len(field)} candidates, the" if len(field) > 1 else "The cross-validated"
    )
    details = [
        f"Winner: {describe(winner)}.",
        f"Compact panel: {describe(compact)}, with a corrected AUC of {interval(compact_estimate['auc'])}.",
    ]
    if permutation:
        stopped = ", stopped early" * permutation["stopped_early"]
        details.append(f"Permutation test: p = {permutation['p']:.3g} from {permutation['run']} permutations{stopped}.")
    if conclusion != "signal":
        details.append("A search always has a winner. Without a signal, its probes are not evidence of biomarkers.")
    results = summary(
        "signature",
        study.design,
        remarks,
        conclusion,
        in_words(estimate, lead),
        details=details,
        protocol="in_fold",
        probes=len(study.probes),
        scale=study.scale,
        folds=search.folds.max() + 1,
        candidates=len(field),
        winner=winner._asdict(),
        estimate=estimate,
        compact={
            **compact._asdict(),
            "estimate": compact_estimate,
            "probes": compact_probes["probe"].tolist(),
        },
        selectors=selectors,
        stability={"nogueira": nogueira(fold_panels(run, winner), len(study.probes))},
        covariates=covariates,
        permutation=permutation,
        known_genes=known,
    )
    return ranked_artifacts(results, ranking, biomarkers) | {"model.json": model, "compact_model.json": compact_model}
