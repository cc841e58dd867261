"""The files and `--set` flags of one command, as one configuration."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from pulumi_gpu_operator.core.findings import ConfigError, Finding

from .detect import add_documents, charts_of_values, is_bare_values, refuse_foreign_values
from .documents import STDIN, Budget, parse, read_named
from .forms import Forms
from .installs import GPU_OPERATOR, NETWORK_OPERATOR, Install, may_define, read_file, with_own_names
from .installs.files import FilesAround, NoFiles
from .installs.install import Context, is_chart, mentions
from .installs.objects import helm_installs, is_own, may_hold_install
from .installs.set_flags import layers_of_flag
from .source import NotOurs, Source, without_key

_PYTHON_VALUE = re.compile(r"(.+\.py):(\w+)")
_MAX_PATCHES = 16
_CHARTS = (GPU_OPERATOR, NETWORK_OPERATOR)


class Flags(NamedTuple):
    set: Sequence[str] = ()
    set_string: Sequence[str] = ()
    install: str | None = None
    """Which one to read, where the files have several."""


class SeveralInstalls(ConfigError):
    def __init__(self, installs: list[Install], message: str, can_read_each: bool) -> None:
        self.names = list(dict.fromkeys(install.name for install in installs))
        self.can_read_each = can_read_each
        fix = f"Choose one with --install: {', '.join(name[:80] for name in self.names[:20])}."
        super().__init__([Finding("unreadable-input", "error", (), message, fix, file=installs[-1].file)])


@dataclass
class _File:
    name: str
    documents: list[Source]
    installs: Iterable[Install] = field(default_factory=list)
    """Lazy, as a reference may be to a later file."""
    contexts: Sequence[Context] = ()
    """One for each chart that it may install."""
    is_empty: bool = False


def forms_of(paths: Sequence[str], flags: Flags, usual_chart: str = GPU_OPERATOR) -> Forms:
    """`usual_chart` is the one that bare values are for, where nothing else tells."""
    objects: list[Source] = []
    loose_values: list[Source] = []
    shared = Context(GPU_OPERATOR, objects=objects, loose_values=loose_values, budget=Budget())
    files = [_open(path, shared) for path in paths]
    for file in files:
        objects += (source for source in file.documents if source.text("kind"))
        loose_values += filter(is_bare_values, file.documents)
    parts = _without_repeats([part for file in files for part in _parts(file)])
    chosen = _choose([part for part in parts if isinstance(part, Install)], flags.install)

    forms = Forms()
    for install in chosen:
        forms.of_chart(install.chart).alias = forms.of_chart(install.chart).alias or install.alias
    chart = _chart_in_question(chosen, [part for part in parts if isinstance(part, Source)], usual_chart)
    for part in parts:
        if isinstance(part, Source) and is_bare_values(part):
            charts = charts_of_values(part) or [chart]
            if charts == [GPU_OPERATOR] and not chosen:
                refuse_foreign_values(part)
            _add_values(forms, part, charts)
        elif isinstance(part, Source):
            add_documents(forms, [part])
        elif any(part is install for install in chosen):
            add_install(forms, part)
    if not forms.has_configuration() and not forms.network:
        if not all(file.is_empty for file in files):
            raise _nothing_found(forms, files)
        forms.of_chart(chart).add_values(Source({}, files[-1].name if files else None))
    _add_flags(forms if forms.has_configuration() else forms.of_chart(NETWORK_OPERATOR), flags)
    return forms


def _chart_in_question(installs: list[Install], documents: list[Source], usual_chart: str) -> str:
    """The chart of values whose keys would suit either: the one that the rest of the input, or its path, is about."""
    charts = {install.chart for install in installs}
    for source in documents:
        if is_bare_values(source):
            charts.update(charts_of_values(source))
        else:
            charts.update(chart for chart in _CHARTS if is_own(chart, source))
    if not charts and usual_chart == GPU_OPERATOR:
        names = " ".join(source.file or "" for source in documents).encode(errors="replace")
        charts = {chart for chart in _CHARTS if mentions(chart, names)}
    return charts.pop() if len(charts) == 1 else usual_chart


def _add_values(forms: Forms, source: Source, charts: list[str]) -> None:
    """An umbrella chart's values may have a key for each."""
    for chart in charts:
        others = [other for other in charts if other != chart]
        layer = source
        for key, _ in source.entries(()):
            if any(is_chart(other, key) for other in others):
                layer = without_key(layer, key)
        forms.of_chart(chart).add_values(layer)


def add_install(whole: Forms, install: Install) -> None:
    forms = whole.of_chart(install.chart)
    facts = {"version": install.version, "namespace": install.namespace, "releaseName": install.release_name}
    forms.facts |= {key: source for key, source in facts.items() if source}
    forms.alias = install.alias or forms.alias
    forms.findings += install.notes
    forms.unresolved += install.unresolved
    forms.uninterpreted += install.uninterpreted
    for layer in install.values:
        forms.add_values(layer)
    # The other operator's manifests are an install of their own.
    other = GPU_OPERATOR if install.chart == NETWORK_OPERATOR else NETWORK_OPERATOR
    add_documents(whole, [each for each in install.objects if is_own(install.chart, each) or not is_own(other, each)])


def _open(path: str, shared: Context) -> _File:
    if match := _PYTHON_VALUE.fullmatch(path):
        from .python_value import read_value

        return _File(match[1], [read_value(match[1], match[2])])
    name, data = read_named(path)
    if name.endswith(".py"):
        fix = f"Write `{name}:NAME`, where NAME is the variable that holds the GpuOperatorArgs. The module is then run."
        raise Source(None, name).unreadable("A Python file needs the name of the variable to read.", fix)
    context = replace(shared, files=NoFiles() if name == STDIN else FilesAround(name))
    installs, documents = read_file(context, name, data)
    file = _File(name, documents, installs or (), [context], is_empty=installs is None and not parse(data, name))
    if may_hold_install(NETWORK_OPERATOR, data) or may_define(name, data, NETWORK_OPERATOR):
        for_network = replace(context, chart=NETWORK_OPERATOR)
        file.contexts = [context, for_network]
        if installs is not None:
            file.installs = chain(installs, read_file(for_network, name, data)[0] or ())
    return file


def _parts(file: _File) -> list[Install | Source]:
    """Its installs and its other documents, in the order in which they are layered."""
    parts: list[Install | Source] = list(with_own_names(file.installs))
    for source in file.documents:
        installs = [install for context in file.contexts for install in helm_installs(context, source)]
        parts += with_own_names(installs) or [source]
    return parts


def _without_repeats(parts: list[Install | Source]) -> list[Install | Source]:
    """A file that an install has read is not read again for being named too."""
    installs = [part for part in parts if isinstance(part, Install)]
    as_values = {
        os.path.realpath(layer.file)
        for install in installs
        for layer in install.values
        if layer.file and layer.file != install.file
    }
    as_bases = {
        os.path.realpath(file)
        for install in installs
        if install.reader == "kustomize"
        for file in install.files - {install.file}
    }

    def is_repeat(part: Install | Source) -> bool:
        file = os.path.realpath(part.file or "")
        return file in as_bases or (file in as_values and isinstance(part, Source) and is_bare_values(part))

    return [part for part in parts if not is_repeat(part)]


def _choose(installs: list[Install], wanted: str | None) -> list[Install]:
    """One install of each chart, with any further documents of its name, which patch it."""
    if wanted is not None and installs:
        if not any(install.name == wanted for install in installs):
            raise SeveralInstalls(installs, "There is no install of that name.", can_read_each=False)
        installs = [install for install in installs if install.name == wanted]
    for chart in _CHARTS:
        own = [install for install in installs if install.chart == chart]
        if len(own) > _MAX_PATCHES or not all(_patches(each, own[0]) for each in own[1:]):
            raise SeveralInstalls(installs, "There is a second install of the chart.", can_read_each=wanted is None)
    return installs


def _patches(later: Install, first: Install) -> bool:
    # A patch may leave out the namespace.
    return later.name in (first.name, first.name.rpartition("/")[2]) and later.reader == first.reader


def _nothing_found(forms: Forms, files: list[_File]) -> NotOurs:
    kinds = ", ".join(sorted({str(source.text("kind"))[:40] for source in forms.others})[:8])
    message = f"Has no configuration of the GPU Operator, only {kinds}." if kinds else "Has no install of the operator."
    fix = "Give Helm values, a ClusterPolicy, NVIDIADrivers or `kind: GpuOperator`, with any ConfigMaps they name."
    return NotOurs(forms.others[0] if forms.others else Source(None, files[0].name, 1), message, fix)


def _add_flags(forms: Forms, flags: Flags) -> None:
    """Helm applies every --set before any --set-string."""
    for option, texts in (("--set", flags.set), ("--set-string", flags.set_string)):
        source = Source(None, option)
        for text in texts:
            if forms.models:
                forms.models += layers_of_flag(forms.models, source, text, option == "--set-string")
            elif forms.values:
                for layer in layers_of_flag(forms.given_values, source, text, option == "--set-string"):
                    forms.add_values(layer)
            else:
                raise source.unreadable("Applies only to Helm values and to `kind: GpuOperator`.")
