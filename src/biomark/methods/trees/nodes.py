"""A fitted tree as plain data: `{attribute, threshold, yes, no}` for a test, `{prediction, n}` for a leaf."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Node = dict[str, Any]


def leaf_of(node: Node, values: np.ndarray) -> Node:
    while "attribute" in node:
        node = node["yes"] if values[node["attribute"]] > node["threshold"] else node["no"]
    return node


def walk(node: Node) -> Iterator[Node]:
    yield node
    if "attribute" in node:
        yield from walk(node["yes"])
        yield from walk(node["no"])


def attributes(node: Node) -> list[Any]:
    """The attributes that the tree tests, each once."""
    return list(dict.fromkeys(each["attribute"] for each in walk(node) if "attribute" in each))


def renamed(node: Node, names: Any) -> Node:
    """The same tree with each attribute `a` replaced by `names[a]`."""
    if "attribute" not in node:
        return node
    return {
        **node,
        "attribute": names[node["attribute"]],
        "yes": renamed(node["yes"], names),
        "no": renamed(node["no"], names),
    }
