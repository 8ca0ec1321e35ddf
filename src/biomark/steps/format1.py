"""Models of format 1, rewritten as the steps of the current format."""

from typing import Any

import numpy as np

from biomark.methods.trees.nodes import walk

Json = Any


def _inputs(model: Json, probes: list[str], mean: list[float], sd: list[float], unit: str) -> Json:
    given = {"symbols": [""] * len(probes), "platform": None, "scale": "as_is", "floor": 1.0, "batches": []}
    own = {"numbers": list(range(len(probes))), "probes": probes, "mean": mean, "sd": sd, "unit": unit}
    own |= {"spread": sd, "shares": [1 / max(len(probes), 1)] * len(probes)}
    return {key: model.get(key, default) for key, default in given.items()} | own


def _signature(model: Json, outputs: Json) -> Json:
    fitted, scaling = model["fitted"], model["fitted"]["scaling"]
    inputs = _inputs(model, model["probes"], scaling["mean"], scaling["sd"], "log2")
    inputs["spread"] = np.hypot(scaling["sd"], np.std(scaling["offsets"][:-1], axis=0)).tolist()
    standardise = {"kind": "standardise", "probes": inputs["numbers"], **scaling}
    return {}, inputs, [standardise, {"kind": fitted["classifier"], **fitted["state"]}], outputs


def _trees(model: Json, outputs: Json) -> Json:
    inputs = _inputs(model, model["probes"], model["log2_mean"], model["log2_sd"], "linear")
    tested, numbers, fill, nodes = model["tested"], inputs["numbers"], model["fill"], list(walk(model["tree"]))
    inputs["shares"][:tested] = [1.0] * tested
    predicted = zip(*(node["prediction"] for node in nodes if "prediction" in node), strict=True)
    choices = [sorted(set(values)) if isinstance(values[0], str) else [] for values in predicted]
    places = {id(node): at for at, node in enumerate(nodes)}

    def scores(node: Json) -> list[float]:
        if "prediction" not in node:
            return [0.0] * (3 + len(choices))
        codes = [own.index(value) if own else value for own, value in zip(choices, node["prediction"], strict=True)]
        return [1 - node["score"], node["score"], tested, *codes]

    tree = {
        "kind": "tree",
        "probe": [node.get("attribute", -1) for node in nodes],
        "threshold": [node.get("threshold", 0) for node in nodes],
        "no": [places[id(node.get("no", node))] for node in nodes],
        "outputs": [scores(node) for node in nodes],
    }
    renormalise = {"kind": "renormalise", "probes": numbers[tested:], "usual": fill[tested:], "factors": [0]}
    filters = {"kind": "filters", "probes": numbers[:tested], "means": fill[:tested]}
    outcome = {"kind": "targets", "table": [], "targets": model["targets"], "choices": choices}
    return outcome, inputs, [renormalise, filters, tree], [[1 - score, score] for score, _ in outputs]


def _panel(model: Json, outputs: Json) -> Json:
    inputs = _inputs(model, model["variables"], model["mean"], model["sd"], "analyte")
    marker = {"kind": "marker", "probes": inputs["numbers"], "weights": model["weights"]}
    return {}, inputs, [marker | {"intercept": model["intercept"]}], [[1 - score, score] for score in outputs]


def upgrade(document: Json) -> Json:
    convert = {"signature": _signature, "trees": _trees, "panel": _panel}[document["analysis"]]
    outcome, inputs, steps, outputs = convert(document["model"], document["check"]["outputs"])
    return document | {
        "outcome": {"kind": "classes", "codes": [], "names": document["model"]["classes"]} | outcome,
        "inputs": inputs,
        "steps": steps,
        "check": document["check"] | {"outputs": outputs},
    }
