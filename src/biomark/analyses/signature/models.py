"""The stage that refits the chosen procedures on all samples, and stores them."""

from biomark.analyses.common.export import export
from biomark.analyses.signature.selection import stored_selection
from biomark.analyses.signature.study import load_study
from biomark.analyses.signature.winner import SEARCH, Search
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.splits import WHOLE
from biomark.steps.model import fit


@stage("rank", "model.json", "compact_model.json")
def models(run: Run) -> Artifacts:
    study, search, known = run.once(load_study), run.load(SEARCH, Search), run.once(stored_selection)[WHOLE]
    chosen = {"model.json": search.winner, "compact_model.json": search.compact.winner}
    return {name: export(run, study, fit(own.procedure, study.data, known)) for name, own in chosen.items()}
