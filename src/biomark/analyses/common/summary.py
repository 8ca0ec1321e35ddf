"""`summary.json`: the part that every analysis writes, followed by its own results."""

from dataclasses import dataclass

import pandas as pd
from pydantic import JsonValue

from biomark.engine.formats import plain
from biomark.evaluation.verdict import Verdict
from biomark.remarks import Remarks
from biomark.report.prose import paragraphs
from biomark.study.design import Design
from biomark.version import FORMAT

FEW_SUBJECTS = 5

Rows = list[dict[str, JsonValue]]
"""A table that the console prints."""


@dataclass(frozen=True)
class Summary:
    format: int
    analysis: str
    samples: int
    subjects: int
    classes: dict[str, int]
    verdict: Verdict
    conclusion: str
    explanation: str
    details: list[str]
    warnings: list[str]
    notes: list[str]
    exclusions: list[str]
    """Those warnings and notes that tell of samples left out."""


def rows(table: pd.DataFrame) -> Rows:
    return plain(table.to_dict("records"))


def summarise(
    analysis: str, design: Design, remarks: Remarks, verdict: Verdict, wording: str, results: object, **facts: object
) -> dict[str, JsonValue]:
    """The template `wording` gives the conclusion, the explanation and the details, in that order."""
    if (fewest := design.subjects_per_class.min()) < FEW_SUBJECTS and not design.measured:
        remarks.warn(f"A class has only {fewest} subjects, too few to trust any verdict.")
    conclusion, explanation, *details = paragraphs(wording, verdict=verdict, results=results, **facts)
    summary = Summary(
        format=FORMAT,
        analysis=analysis,
        samples=len(design.samples),
        subjects=design.subjects.max() + 1,
        classes=design.target.sizes,
        verdict=verdict,
        conclusion=conclusion,
        explanation=explanation,
        details=details,
        warnings=remarks.warnings,
        notes=remarks.notes,
        exclusions=remarks.about("excluded"),
    )
    return plain(summary) | plain(results)
