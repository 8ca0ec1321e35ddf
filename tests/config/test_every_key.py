"""Every key takes effect or is refused, and a rerun after changing it gives what a fresh run gives."""

import shutil
from pathlib import Path

import pytest
from support import studies

import biomark
from biomark.config.reference import keys
from biomark.config.scope import APPLIES
from biomark.registry import CLASSIFIERS

NO_CLASSES = [
    "labels=",
    "signature?selection={{}}",
    f"signature?classifiers=[{', '.join(CLASSIFIERS)}]",
    "signature?headline=auto",
]
TIMED = [*NO_CLASSES, "outcome={{time: months, event: died}}"]

# For each key, overrides that set the scene and then the one that changes it.
CHANGES = {
    "title": ["title=Another"],
    "data.source": ["data.source={other}"],
    "data.samples": ["data.samples={folder}/other/samples.csv"],
    "data.annotation": ["batch=none", "data.annotation=none"],
    "data.platform": ["data.platform=GPL9"],
    "data.where": ["data.where.ward=east"],
    "data.scale": ["data.source={folder}/small/matrix.csv", "trees?trees.background=0", "data.scale=linear"],
    "data.floor": ["data.floor=60"],
    "labels.column": ["labels={{column: class}}", "labels.column=ward"],
    "labels.pattern": ["labels={{column: code, pattern: '^.'}}", "labels.pattern=.$"],
    "labels.case": ["labels={{column: stage, case: late, control: none}}", "labels.case=[early, late]"],
    "labels.control": ["labels={{column: stage, case: late, control: none}}", "labels.control=[early, none]"],
    "outcome.column": [*NO_CLASSES, "outcome=months", "outcome.column=age"],
    "outcome.time": [*TIMED, "outcome.time=age"],
    "outcome.event.column": [*TIMED, "outcome.event={{column: class, value: case}}"],
    "outcome.event.pattern": [
        *TIMED,
        "groups=none",
        "outcome.event={{column: code, value: x, pattern: ^.}}",
        "outcome.event.pattern=^(.)-1",
    ],
    "outcome.event.value": [*TIMED, "outcome.event.value=0"],
    "outcome.times": [*TIMED, "outcome.times=33"],
    "clinical": ["signature?headline=auto", "clinical=age"],
    "protocol": ["protocol=published"],
    "headline": ["headline=fixed"],
    "compact.size": ["compact.size=4"],
    "cutoff.sensitivity": ["cutoff.sensitivity=0.7"],
    "cutoff.specificity": ["cutoff.specificity=0.7"],
    "prevalence": ["prevalence=0.1"],
    "selection.methods": ["selection.methods=moderated_t"],
    "selection.orders": ["selection.orders=0.25"],
    "selection.top": ["selection.top=12"],
    "selection.sizes": ["selection.sizes=3"],
    "classifiers": ["classifiers=knn"],
    "cv.folds": ["cv.folds=4"],
    "cv.repeats": ["cv.repeats=2"],
    "cv.seed": ["cv.seed=1"],
    "groups": ["groups=none"],
    "batch": ["batch=none"],
    "covariates": ["covariates=ward"],
    "permutations": ["permutations=5"],
    "known_genes": ["known_genes=G1"],
    "gene_sets": ["gene_sets={folder}/sets.gmt"],
    "amplitudes": ["amplitudes=true"],
    "targets": ["targets=stage"],
    "trees.reference": ["trees.reference=[G50, G51, G52]"],
    "trees.pool_below": ["trees.pool_below=5"],
    "trees.background": ["trees.background=500"],
    "trees.p_value": ["trees.p_value=1e-8"],
    "trees.fold_down": ["trees.fold_down=0.1"],
    "trees.fold_up": ["trees.fold_up=9"],
    "trees.search": ["trees.search=beam"],
    "trees.heuristic": ["trees.heuristic=gain"],
    "trees.min_leaf": ["trees.min_leaf=14"],
    "trees.f_test": ["trees.f_test=1e-30"],
    "trees.width": ["trees.size_penalty=1", "trees.width=1"],
    "trees.tests": ["trees.tests=1"],
    "trees.size_penalty": ["trees.size_penalty=0.2"],
    "trees.itemsets": ["trees.itemsets=ward"],
    "trees.cuts": ["trees.cuts.age=35"],
    "variables": ["variables=[p008, p010]"],
    "panel.model": ["panel.model=discriminant_stepwise"],
    "panel.removal": ["panel?data.source={cars}", "panel?labels={{column: group}}", "panel.removal=wald"],
    "panel.priors": ["labels={{column: ward}}", "panel.priors=sizes"],
    "panel.simulations": ["panel.simulations=30"],
    "panel.parallel": ["panel.parallel=shuffle"],
    "panel.top": ["panel?data.source={folder}/signature", "panel.top=3"],
    "standardise": ["standardise=true"],
}
# These choose the analysis and where it runs, and tests/engine/test_cluster.py shows that the latter changes no result.
# Cohorts have tests/cohorts.
ELSEWHERE = ("analysis", "cluster", "cohorts")


def test_no_key_is_left_out():
    assert set(CHANGES) == {key for key in keys() if not key.startswith(ELSEWHERE)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    matrix, samples = studies.cohort()
    other = studies.cohort(1)[0], samples.assign(batch=samples["batch"].to_numpy()[::-1])
    for analysis in ("signature", "panel"):
        studies.write(analysis, *other, folder / "other")
    studies.write("signature", matrix**0.3, samples, folder / "small")
    (folder / "sets.gmt").write_text("first\t\tG1\tG2\tG3\tG4\tG5\n")
    biomark.run(studies.write("signature", matrix, samples, folder), folder / "signature", "rank")
    return folder


@pytest.mark.parametrize("analysis", studies.ANALYSES)
@pytest.mark.parametrize("key", CHANGES)
def test_a_key(analysis, key, folder):
    config = studies.write(analysis, *studies.cohort())
    other = folder / "other" / Path(config["data"]["source"]).name
    cars = Path(__file__).parents[1] / "reference/panel/cars_removal/data.csv"
    given = [text.removeprefix(f"{analysis}?") for text in CHANGES[key]]
    *scene, change = (text.format(folder=folder, other=other, cars=cars) for text in given if "?" not in text)
    until = "report" if key == "title" else "rank"
    try:
        biomark.load_config(config, [*scene, change])
    except biomark.BiomarkError as error:
        applies = APPLIES.get(key) or APPLIES.get(key.split(".")[0]) or ("signature", "trees")
        assert (
            analysis not in applies and all(name in str(error) for name in applies) and key.split(".")[0] in str(error)
        )
        return
    before = studies.results(biomark.run(config, "out", until, overrides=scene, offline=True).folder)
    rerun = studies.results(biomark.run(config, "out", until, overrides=[*scene, change], offline=True).folder)
    shutil.rmtree("out")
    fresh = studies.results(biomark.run(config, "out", until, overrides=[*scene, change], offline=True).folder)
    assert [name for name in rerun | fresh if rerun.get(name) != fresh.get(name)] == []
    assert {name for name in fresh if before.get(name) != fresh[name]} - {"source.json"}


def test_a_key_that_another_setting_idles_is_named(caplog):
    config = studies.write("signature", *studies.cohort())
    biomark.run(config, "out", "fetch", overrides=["selection.methods=moderated_t"])
    assert "'selection.orders' has no effect without frft_entropy" in caplog.text


@pytest.mark.parametrize("analysis", studies.ANALYSES)
def test_the_recorded_config_can_be_run_again(analysis):
    import json

    first = biomark.run(studies.write(analysis, *studies.cohort()), "first", "rank").folder
    second = biomark.run(json.loads((first / "run.json").read_text())["config"], "second", "rank").folder
    assert studies.results(first) == studies.results(second)


def test_overrides_leave_the_callers_mapping_alone():
    config = {"data": {"source": "m.tsv", "where": {"tissue": "blood"}}, "labels": "class"}
    biomark.load_config(config, ["data.where.sex=F", "labels.pattern=^."])
    assert config == {"data": {"source": "m.tsv", "where": {"tissue": "blood"}}, "labels": "class"}
