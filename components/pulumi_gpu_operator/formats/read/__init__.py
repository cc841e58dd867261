"""From what users already have to the model: Helm values, manifests, add-on arguments and stack files."""

import pathlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.stack.reading_rules import READING_RULES

from .assemble import assemble
from .detect import sort_documents
from .documents import load
from .forms import Forms
from .reading import Reading
from .source import Source

__all__ = ["READING_RULES", "Reading", "read_files", "read_objects", "read_values"]


def read_files(paths: Iterable[str | pathlib.Path], options: Tree | None = None) -> Reading:
    """Reads files of any form as one configuration. `options` is a GpuOperatorArgs tree to lay over them."""
    documents: list[Source] = []
    blank: list[Source] = []
    for path in map(str, paths):
        documents += load(path)
        blank = [Source({}, path)]
    forms = sort_documents(documents or blank)
    if documents and not (forms.models or forms.values or forms.addons or forms.policies or forms.drivers):
        kinds = ", ".join(sorted({str(source.text("kind"))[:40] for source in forms.others})[:8]) or "an empty list"
        fix = "Give Helm values, a ClusterPolicy, NVIDIADrivers or `kind: GpuOperator`, with any ConfigMaps they name."
        raise (forms.others or documents)[0].unreadable(f"Has no configuration of the GPU Operator, only {kinds}.", fix)
    return assemble(forms, options or {}, patches=True)


def read_values(values: Any, options: Tree | None = None) -> Reading:
    """Reads the values of NVIDIA's chart. They may hold UNKNOWN, and whole numbers as floats."""
    return assemble(Forms(values=[Source(values if values is UNKNOWN else values or {})]), options or {})


def read_objects(objects: Iterable[Tree], options: Tree | None = None, patches: bool = False) -> Reading:
    """Reads manifests, which may hold the same. A finding's `file` is the `Kind/name` of its object.

    With `patches`, a ClusterPolicy with few sections is taken as a patch, and not as one that lacks the others.
    """
    sources = [Source(item) for item in objects if isinstance(get(item, "kind"), str)]
    named = (replace(s, file=f"{s.text('kind')}/{s.text('metadata.name') or ''}") for s in sources)
    return assemble(sort_documents(named), options or {}, patches)
