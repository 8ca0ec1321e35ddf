"""The stored model: plain JSON that checks itself when it is opened."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from biomark import registry
from biomark.engine.formats import plain
from biomark.engine.store import check_finished
from biomark.errors import BiomarkError
from biomark.methods.sketches import Sketches
from biomark.outcomes.base import Outcome
from biomark.steps.base import Fitted
from biomark.steps.format1 import upgrade
from biomark.steps.model import Model
from biomark.study.dataset import Samples, make_samples
from biomark.study.values import Unit, Values
from biomark.version import FORMAT, __version__

MODEL = "model.json"
CHECKS = 4


@dataclass(frozen=True)
class Inputs:
    """What a model reads, and how that looked in training."""

    numbers: list[int]
    """The numbers by which its steps know the probes."""
    probes: list[str]
    symbols: list[str]
    mean: list[float]
    sd: list[float]
    """Of the log2 values, or for analytes of the values themselves."""
    spread: list[float]
    """The standard deviation with the batches' offsets left in."""
    shares: list[float]
    """How much of the model is lost without each."""
    unit: Unit
    """What the first step takes, or for counts, gives."""
    platform: str | None
    scale: str
    floor: float
    batches: list[str]
    standardise: bool = False
    """Whether `validate` standardises each cohort on its own."""
    logs: list[tuple[float, float] | None] | None = None
    """For each analyte that is always positive, the mean and standard deviation of its logarithm."""
    clinical: dict[str, list[str]] = field(default_factory=dict)
    """The clinical fields that it takes, each with its categories, or none for a number."""

    @property
    def pooled(self) -> bool:
        """Whether it was learned from several cohorts, and so takes the genes of a cohort standardised on its own."""
        return self.scale == "standardised"


@dataclass(frozen=True)
class StoredModel:
    analysis: str
    outcome: Outcome
    """With no samples."""
    inputs: Inputs
    model: Model
    sketches: Sketches | None = None
    """By which `validate` knows the training samples. Format 1 has none."""

    def _each_row(self, steps: tuple[Fitted, ...], samples: Samples) -> np.ndarray:
        """One at a time, so that a result can't depend on its neighbours even in the last bit."""
        return np.vstack([Model((), steps).scores(samples.take(np.array([row]))) for row in range(len(samples))])

    def log_cpm(self, counts: np.ndarray) -> np.ndarray:
        """What the first step of a model of counts gives."""
        values = self._each_row(self.model.steps[:1], make_samples(Values(counts, np.array(self.inputs.numbers, int))))
        return np.log2(values) if self.inputs.unit == "linear" else values

    @property
    def steps(self) -> tuple[Fitted, ...]:
        """Those that follow `log_cpm`."""
        return self.model.steps[1:] if self.inputs.scale == "counts" else self.model.steps

    def scores(
        self, values: np.ndarray, batch: np.ndarray | None = None, fields: dict[str, np.ndarray] | None = None
    ) -> np.ndarray:
        """Of log2 values, or of analytes."""
        values = np.exp2(values) if self.inputs.unit == "linear" else values
        samples = make_samples(Values(values, np.array(self.inputs.numbers, int)), batch, fields)
        return self._each_row(self.steps, samples)

    def answers(self, values: np.ndarray) -> np.ndarray:
        batches, rows = len(self.inputs.batches), np.arange(len(values))
        fields = {
            name: np.array(own, object)[rows % len(own)] if own else rows * 1.0
            for name, own in self.inputs.clinical.items()
        }
        if self.inputs.scale == "counts":
            values = self.log_cpm(np.exp2(values).round())
        return self.scores(values, rows % batches if batches else None, fields)

    def text(self) -> str:
        """With its answers for made-up samples. No real sample is stored as a check."""
        noise = np.random.default_rng(0).standard_normal((CHECKS, len(self.inputs.probes)))
        made_up = (self.inputs.mean + noise * self.inputs.sd).round(4)
        steps = zip(self.model.procedure, self.model.steps, strict=True)
        document = {
            "format": FORMAT,
            "analysis": self.analysis,
            "written_by": __version__,
            "outcome": {"kind": registry.name_of(self.outcome), **plain(self.outcome)},
            "inputs": self.inputs,
            "steps": [{"kind": registry.name_of(step), **vars(fitted)} for step, fitted in steps],
            "sketches": self.sketches,
            "check": {"inputs": made_up, "outputs": self.answers(made_up)},
        }
        return json.dumps(plain(document), separators=(",", ":"))


def open_model(path: Path) -> StoredModel:
    check_finished(path.parent)
    if not path.is_file() and path.with_name(MODEL).is_file():
        raise BiomarkError("Only a signature run has a compact panel. Leave out --compact.")
    if not path.is_file():
        raise BiomarkError(
            f"{path.parent} is no folder with a {MODEL}. Give the output folder of a run that finished. "
            "The published protocol exports no model, nor do trees for which no probe passes the filters."
        )
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise BiomarkError(f"{path} has format {document['format']}, from a newer biomark. Upgrade to use it.")
        if document["format"] == 1:
            document = upgrade(document)
        outcome = registry.find(document["outcome"].pop("kind"))(**document["outcome"])
        kinds = [registry.find(step.pop("kind")).fitted for step in document["steps"]]
        arrays = [{name: np.array(array) for name, array in step.items()} for step in document["steps"]]
        model = Model((), tuple(kind(**own) for kind, own in zip(kinds, arrays, strict=True)))
        sketches = Sketches(**document["sketches"]) if document.get("sketches") else None
        stored = StoredModel(document["analysis"], outcome, Inputs(**document["inputs"]), model, sketches)
        inputs, outputs = (np.array(document["check"][part], dtype=float) for part in ("inputs", "outputs"))
        if np.allclose(stored.answers(inputs)[:, : outputs.shape[1]], outputs, rtol=1e-7, atol=1e-9):
            return stored
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError):
        pass
    raise BiomarkError(f"{path} is damaged: it does not give its stored predictions. Repeat the run to rebuild it.")
