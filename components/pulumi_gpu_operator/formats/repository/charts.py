"""The charts that a repository is searched for."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.formats.read.detect import NETWORK_KEYS
from pulumi_gpu_operator.formats.read.helm.spelling import field_at, to_model
from pulumi_gpu_operator.formats.read.installs import GPU_OPERATOR, NETWORK_OPERATOR
from pulumi_gpu_operator.formats.read.installs.install import is_chart, mentions
from pulumi_gpu_operator.formats.read.source import Source


@dataclass(frozen=True)
class Chart:
    name: str
    sections: Collection[str]
    """Top-level keys of its values that few other charts have."""
    has_key: Callable[[Path], bool]
    """Whether its values have a key, of one or two steps."""
    root_kinds: Collection[str]
    """A cluster has one object of these kinds. Its other kinds add to an install."""

    def may_be_values(self, name: str, data: bytes) -> bool:
        """A quick test that parses nothing."""
        return mentions(self.name, name.encode(errors="replace")) or bool(
            self._section.search(data.replace(b"\0", b""))
        )

    def is_values(self, document: Source) -> bool:
        """Whether a document is plainly its values, perhaps under an umbrella chart's key."""
        if not document.at("kind").missing or not document.at("apiVersion").missing:
            return False
        nested = [inner for key, inner in document.entries(()) if is_chart(self.name, key)]
        if nested:
            return any(self.is_values(inner) or self._share_of_own_keys(inner) > 1 / 2 for inner in nested)
        if mentions(self.name, (document.file or "").encode(errors="replace")):
            return self._share_of_own_keys(document) > 1 / 3
        has_section = any(document.entries((section,)) for section in self.sections)
        return has_section and self._share_of_own_keys(document) > 2 / 3

    def _share_of_own_keys(self, document: Source) -> float:
        """Of the top-level keys, counting one that has other charts' keys inside as theirs."""
        sections = document.entries(())[:200]
        own = 0
        for key, section in sections:
            inner = [self.has_key((key, name)) for name, _ in section.entries(())[:200]]
            own += self.has_key((key,)) and 2 * sum(inner) >= len(inner)
        return own / len(sections) if sections else 0

    @cached_property
    def _section(self) -> re.Pattern[bytes]:
        return re.compile(f"""({"|".join(self.sections)})["']?:""".encode())


def _gpu_operator_has_key(key: Path) -> bool:
    if key[0] in ("node-feature-discovery", "platform", "psp"):
        return True
    return key[0] not in ("version", "namespace", "chart", "cluster") and field_at(to_model(key)) is not None


def _network_operator_has_key(key: Path) -> bool:
    from pulumi_gpu_operator.formats.read.network.values import is_chart_key

    return is_chart_key(key)


CHARTS = (
    Chart(
        GPU_OPERATOR,
        sections=(
            *("driver", "toolkit", "devicePlugin", "dcgmExporter", "mig", "migManager", "daemonsets", "cdi", "gfd"),
            *("sandboxWorkloads", "vgpuManager", "vfioManager", "gds", "gdrcopy", "draDriver"),
        ),
        has_key=_gpu_operator_has_key,
        root_kinds=("ClusterPolicy", "GPUCluster", "GpuOperator"),
    ),
    Chart(
        NETWORK_OPERATOR,
        sections=tuple(key for key in NETWORK_KEYS if "." not in key),
        has_key=_network_operator_has_key,
        root_kinds=("NicClusterPolicy", "NetworkOperator"),
    ),
)
