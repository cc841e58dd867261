"""Many node selectors, searched by label so that the work does not grow with pools times drivers."""

from collections import Counter
from collections.abc import Mapping

from pulumi_gpu_operator.core.tree import Tree


class Selectors:
    """Selectors by number. A value that is not known yet counts as absent."""

    def __init__(self, selectors: dict[int, Tree]) -> None:
        self._selectors = {index: _plain(selector) for index, selector in selectors.items()}
        uses = Counter(label for selector in self._selectors.values() for label in selector.items())
        # Each selector is filed under its rarest label, and an empty one under None.
        self._by_rarest: dict[tuple[str, str] | None, list[int]] = {}
        for index, selector in self._selectors.items():
            rarest = min(selector.items(), key=lambda label: uses[label], default=None)
            self._by_rarest.setdefault(rarest, []).append(index)

    def matching(self, labels: Tree) -> list[int]:
        """Those that surely pick a node with these labels."""
        carried = _plain(labels).items()
        candidates = (index for label in (None, *carried) for index in self._by_rarest.get(label, []))
        return sorted(index for index in candidates if self._selectors[index].items() <= carried)

    def possible(self, labels: Tree) -> list[int]:
        """The selectors that may pick the node, if it has more labels than these."""
        carried = _plain(labels)
        return [
            index
            for index, selector in self._selectors.items()
            if all(carried.get(key, value) == value for key, value in selector.items())
        ]


def _plain(labels: Tree) -> dict[str, str]:
    return {key: value for key, value in labels.items() if isinstance(value, str)}


def label_selector_matches(selector: Tree | None, labels: Mapping[str, str]) -> bool:
    """For a LabelSelector. An empty one matches everything, and a missing one nothing."""
    if selector is None or not selector.get("matchLabels", {}).items() <= labels.items():
        return False
    for term in selector.get("matchExpressions", []):
        if term["operator"] in ("In", "NotIn"):
            holds = labels.get(term["key"]) in term["values"]
        else:
            holds = term["key"] in labels
        if holds != (term["operator"] in ("In", "Exists")):
            return False
    return True
