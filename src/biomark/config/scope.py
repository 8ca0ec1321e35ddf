"""Where each setting applies. One that would do nothing is refused, or if another setting idles it, named."""

from collections.abc import Iterator
from functools import reduce

from pydantic import BaseModel, JsonValue

from biomark.config.schema import Config

MATRIX = ("signature", "trees")

# Keys that are not listed apply to every analysis.
APPLIES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("data.samples", "data.annotation", "data.platform", "data.scale", "data.floor"), MATRIX),
    **dict.fromkeys(("selection", "classifiers", "known_genes", "gene_sets", "amplitudes"), ("signature",)),
    **dict.fromkeys(("headline", "compact", "cutoff", "prevalence", "outcome", "clinical", "cohorts"), ("signature",)),
    **dict.fromkeys(("variables", "cv.folds", "cv.repeats"), ("signature", "panel")),
    **dict.fromkeys(("targets", "trees"), ("trees",)),
    "panel": ("panel",),
}


def _holder(config: Config, dotted: str) -> tuple[BaseModel, str]:
    *parents, key = dotted.split(".")
    return reduce(getattr, parents, config), key


def _is_given(config: Config, dotted: str) -> bool:
    holder, key = _holder(config, dotted)
    return key in holder.model_fields_set and getattr(holder, key) is not None


def _is_changed(config: Config, dotted: str) -> bool:
    holder, key = _holder(config, dotted)
    return getattr(holder, key) != type(holder).model_fields[key].get_default(call_default_factory=True)


def _needing_classes(config: Config) -> Iterator[str]:
    if config.labels:
        yield "'outcome' stands in place of 'labels'. Remove one."
    search = ("protocol", "selection.methods", "selection.orders", "selection.sizes", "classifiers", "amplitudes")
    for key in (*search, "cutoff", "prevalence", "covariates"):
        if _is_changed(config, key):
            instead = " List those fields under 'clinical'." if key == "covariates" else ""
            yield f"'{key}' needs classes, and this has an 'outcome'. Remove it.{instead}"
    if config.headline == "search":
        yield "'headline: search' needs classes, and this has an 'outcome'. Remove it."


def _of_cohorts(config: Config) -> Iterator[str]:
    members, slugs = [config.of(member) for member in config.cohorts], [member.slug for member in config.cohorts]
    if len(members) < 2:
        yield "'cohorts' needs at least two. For one cohort, use 'data'."
    if twice := [member.name for member in config.cohorts if slugs.count(member.slug) > 1]:
        yield f"The cohorts {' and '.join(twice)} have the same name. Give each its own."
    if config.protocol == "published":
        yield "The published protocol takes one cohort. Remove 'protocol' or 'cohorts'."
    if len({(bool(own.labels), own.outcome and bool(own.outcome.time)) for own in members}) > 1:
        yield "Every cohort needs the same kind of outcome: 'labels', a time and an event, or a number."
    elif config.analysis == "signature":
        yield from misplaced(members[0])


def misplaced(config: Config) -> Iterator[str]:
    """A sentence for each key that this analysis does not have."""
    for dotted, analyses in APPLIES.items():
        if config.analysis not in analyses and _is_given(config, dotted):
            yield (
                f"'{dotted}' applies only to the {' and '.join(analyses)} "
                f"{'analyses' if len(analyses) > 1 else 'analysis'}, and this is {config.analysis}. Remove it."
            )
    if config.cohorts:
        yield from _of_cohorts(config)
    elif not config.data.source:
        yield "'data' is missing. Add it, with a 'source' under it."
    elif config.outcome:
        yield from _needing_classes(config)
    elif config.protocol == "published" and config.analysis == "panel":
        yield "'protocol: published' applies only to signature and trees. A panel always shows its fitted figures."
    elif config.protocol == "published":
        if config.gene_sets:
            yield "'gene_sets' is no part of the published protocol. Remove one of the two."
        for key in ("compact.size", "cutoff", "prevalence", "variables", "clinical"):
            if _is_changed(config, key):
                yield f"'{key}' needs a model, and the published protocol makes none. Remove one of the two."
        if config.headline == "fixed" and not (config.variables or config.clinical):
            yield "'headline: fixed' skips the search, which is all that the published protocol has. Remove one."
    elif config.headline == "search" and config.variables:
        yield "'variables' names a panel, which leaves 'headline: search' nothing to search for. Remove one."
    elif config.headline == "search" and config.clinical:
        yield "'clinical' joins the fixed model, and 'headline: search' sets that aside. Remove one."


def idle(config: Config) -> Iterator[str]:
    """A sentence for each key that another setting leaves with nothing to do."""
    methods, published = config.selection.methods, config.protocol == "published" and config.analysis == "signature"
    causes = [
        (published, "under the published protocol", ["selection.methods", "selection.sizes", "permutations"]),
        (config.headline == "fixed", "when the search is skipped", ["selection.methods", "selection.sizes"]),
        (config.headline == "fixed", "when the search is skipped", ["selection.orders", "classifiers"]),
        (bool(config.cohorts), "when cohorts are left out in turn", ["cv.folds", "cv.repeats"]),
        (bool(config.variables), "when 'variables' names the panel", ["compact.size"]),
        ("frft_entropy" not in methods and not published, "without frft_entropy", ["selection.orders"]),
        (methods == ["frft_entropy"], "with frft_entropy alone", ["selection.sizes"]),
        (config.data.scale not in ("auto", "linear"), "unless the scale is linear", ["data.floor"]),
        (config.trees.search == "beam", "in a beam search", ["trees.f_test"]),
        (config.trees.heuristic != "variance", "unless the heuristic is variance", ["trees.f_test"]),
    ]
    for holds, cause, keys in causes:
        yield from (f"'{key}' has no effect {cause}." for key in keys if holds and _is_changed(config, key))


def settings_in_force(config: Config) -> dict[str, JsonValue]:
    """The resolved config, without the keys of other analyses. It can be run as it is."""
    settings = config.model_dump(mode="json", exclude_none=True)
    for dotted, analyses in APPLIES.items():
        if config.analysis not in analyses:
            section, _, key = dotted.rpartition(".")
            (settings[section] if section else settings).pop(key, None)
    settings.pop("data" if config.cohorts else "cohorts", None)
    return settings
