"""From what users already have to the model: Helm values, manifests, add-on arguments and stack files."""

import pathlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.stack.reading_rules import READING_RULES

from .assemble import assemble
from .command_line import Flags, add_install, forms_of
from .detect import sort_documents
from .forms import Forms
from .installs import GPU_OPERATOR, NETWORK_OPERATOR, Install
from .reading import Reading
from .source import Source

__all__ = ["READING_RULES", "Flags", "Reading", "read_files", "read_install", "read_objects", "read_values"]


def read_files(paths: Iterable[str | pathlib.Path], options: Tree | None = None, flags: Flags | None = None) -> Reading:
    """Reads files of any form as one configuration. `options` is a GpuOperatorArgs tree to lay over them."""
    options = options or {}
    is_for_network = "networkOperator" in options and not options.keys() & {"version", "chart"}
    forms = forms_of(list(map(str, paths)), flags or Flags(), NETWORK_OPERATOR if is_for_network else GPU_OPERATOR)
    return assemble(forms, options, patches=True)


def read_install(install: Install, options: Tree | None = None) -> Reading:
    """Reads one of the installs that `installs.installs_in` finds."""
    forms = Forms()
    add_install(forms, install)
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
