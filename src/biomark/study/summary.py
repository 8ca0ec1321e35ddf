"""The part of `summary.json` that every analysis writes."""

from typing import Any

from biomark.methods.resampling import subjects_per_class
from biomark.remarks import Remarks
from biomark.study.design import Design
from biomark.study.wording import VERDICTS
from biomark.version import FORMAT

FEW_SUBJECTS = 5


def summary(
    analysis: str, design: Design, remarks: Remarks, verdict: str, explanation: str, **results: Any
) -> dict[str, Any]:
    if (fewest := subjects_per_class(design.y, design.subjects).min()) < FEW_SUBJECTS:
        remarks.warn(f"A class has only {fewest} subjects, too few to trust any verdict.")
    return {
        "format": FORMAT,
        "analysis": analysis,
        "samples": len(design.y),
        "subjects": design.subjects.max() + 1,
        "classes": design.class_sizes,
        "verdict": verdict,
        "headline": VERDICTS[verdict],
        "explanation": explanation,
        **results,
        "warnings": remarks.warnings,
        "notes": remarks.notes,
    }
