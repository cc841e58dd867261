"""What every reader yields, and the draft that it fills in."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import Finding, Severity
from pulumi_gpu_operator.core.tree import put, scalars_in
from pulumi_gpu_operator.formats.read.documents import Budget, parse
from pulumi_gpu_operator.formats.read.source import Scalar, Source, deep_copy, topmost

from .files import Files, NoFiles, folder_of, joined
from .set_flags import layer_setting, layers_of_flag

Fact = Literal["version", "namespace", "releaseName"]
_FACT_FIXES = {"version": "Pass --release.", "namespace": "Pass --namespace.", "releaseName": "Write the name out."}
# Flux, Argo CD or envsubst would expand these.
_VARIABLE = re.compile(r"\$\{|\$ARGOCD_")
_VERSION_OR_RANGE = re.compile(r"[ <>=!~^]*(v?\d|[*xX]$)")


@dataclass(frozen=True)
class Install:
    """One install of a chart, as some tool's files describe it."""

    chart: str
    reader: str
    file: str
    name: str
    """Tells it from the other installs in the file, and stays the same when its settings change."""
    version: Source | None = None
    namespace: Source | None = None
    release_name: Source | None = None
    values: tuple[Source, ...] = ()
    """As Helm gets them, the weakest first. Empty for an install without Helm. A value may be UNKNOWN."""
    alias: str | None = None
    """The key that the values are under, where an umbrella's Chart.yaml was read."""
    objects: tuple[Source, ...] = ()
    """Manifests that are applied with it, or that are the install."""
    unresolved: tuple[Finding, ...] = ()
    """What could not be read. One about the version, namespace or release name has that for its `at`."""
    uninterpreted: tuple[str, ...] = ()
    """Digests of what bears on the install in ways that are not predicted. They matter only if they change."""
    notes: tuple[Finding, ...] = ()
    files: frozenset[str] = frozenset()
    """Every file that was read or looked for."""

    @property
    def identity(self) -> str:
        return f"{self.file}#{self.name}"


@dataclass(frozen=True)
class Context:
    """What a reader has besides its own document."""

    chart: str
    files: Files = field(default_factory=NoFiles)
    objects: Sequence[Source] = ()
    """Kubernetes objects that a reference may name."""
    loose_values: Sequence[Source] = ()
    """Values files on the command line, which stand in for references to files of the same name."""
    looks_beside: bool = True
    """Whether objects are also looked for in the document's folder."""
    template: str = ""
    """Matches the text that stands for a template, where the whole file is one."""
    budget: Budget = field(default_factory=Budget)

    def is_chart(self, *names: str | None) -> bool:
        return is_chart(self.chart, *names)


def is_chart(chart: str, *names: str | None) -> bool:
    """Whether any name is the chart's, perhaps with a repository, a prefix or a version around it."""
    pattern = rf"(.*[-_/])?{_name_pattern(chart)}(-v?\d.*\.tgz|:v?\d[\w.]*)?/?"
    return any(name and re.fullmatch(pattern, name[-300:], re.IGNORECASE) for name in names)


def mentions(chart: str, data: bytes) -> bool:
    """Whether the text has the chart's name, in UTF-8 or UTF-16."""
    return bool(re.search(_name_pattern(chart).encode(), data.replace(b"\0", b"").lower()))


def _name_pattern(chart: str) -> str:
    # The SR-IOV Network Operator has a chart of its own, whose name ends like another's.
    return "(?<!sriov[-_])(?<!sriov)" + chart.replace("-", "[-_]?")


class Draft:
    """An install while it is being read. `template` matches the text that the tool would expand first."""

    def __init__(self, context: Context, reader: str, source: Source, name: str, template: str = "") -> None:
        self.context, self.reader, self.source, self.name = context, reader, source, name
        self.template = "|".join(filter(None, (template, context.template)))
        self.file = source.file or ""
        self.folder = folder_of(self.file)
        self.alias: str | None = None
        self.condition: Source | None = None
        """The paths of the values with which an umbrella switches the chart on."""
        self.facts: dict[str, Source] = {}
        self.values: list[Source] = []
        self.objects: list[Source] = []
        self.unresolved: list[Finding] = []
        self.uninterpreted: list[str] = []
        self.notes: list[Finding] = []
        self.files = {self.file}

    def finish(self) -> Install:
        self._check_condition()
        if self.alias and self.alias != self.context.chart:
            # Helm takes an alias for the chart's name, which is in the labels of the operands' pods.
            self.depends_on(self.alias.encode())
        return Install(
            chart=self.context.chart,
            reader=self.reader,
            file=self.file,
            name=self.name,
            version=self.facts.get("version"),
            namespace=self.facts.get("namespace"),
            release_name=self.facts.get("releaseName"),
            values=tuple(self.values) or (replace(self.source, tree={}),),
            alias=self.alias,
            objects=tuple(self.objects),
            unresolved=tuple(self.unresolved),
            uninterpreted=tuple(self.uninterpreted),
            notes=tuple(self.notes),
            files=frozenset(self.files),
        )

    def is_unknown(self, value: object) -> bool:
        if isinstance(value, str) and self.template:
            return bool(re.search(self.template, value))
        return value is UNKNOWN

    def known_text(self, source: Source) -> str | None:
        """None for a template or a variable too."""
        text = source.text(())
        return None if text is None or self.is_unknown(text) or _VARIABLE.search(text) else text

    def fact(self, key: Fact, *candidates: Source) -> None:
        """Takes the first candidate that is written."""
        source = next((each for each in candidates if each.tree is UNKNOWN or each.text(())), None)
        if source is None:
            return
        text = self.known_text(source)
        if text is None or "{{" in text:
            self.unknown_fact(key, source, "This is a template or a variable, so it is not known.")
        elif key == "version" and not _VERSION_OR_RANGE.match(text):
            self.unknown_fact(key, source, "This is neither a version nor a range.")
        else:
            self.facts[key] = source

    def unknown_fact(self, key: Fact, source: Source, message: str) -> None:
        self.facts.pop(key, None)
        self.unresolved.append(source.place(Finding("unknown-value", "warning", (key,), message, _FACT_FIXES[key])))

    def unknown_value(self, source: Source) -> None:
        message = "This is a template or an expression, so its value is not known."
        self.unresolved.append(source.place(Finding("unknown-value", "warning", (), message, "Render it first.")))

    def elsewhere(self, source: Source, message: str = "These values are kept elsewhere, and are not read.") -> None:
        fix = "Pass the file that holds those values too."
        self.unresolved.append(source.place(Finding("values-elsewhere", "warning", (), message, fix)))

    def not_applied(self, *sources: Source) -> None:
        """Reports each of these that is written, as something that changes the install after Helm."""
        message = "This can change the chart's objects, and is not applied here."
        for source in sources:
            if source.tree is UNKNOWN or source.tree:
                self.unresolved.append(source.place(Finding("unsupported-key", "warning", (), message)))

    def note(self, rule: str, severity: Severity, source: Source, message: str) -> None:
        self.notes.append(source.place(Finding(rule, severity, (), message)))

    def depends_on(self, data: bytes) -> None:
        self.uninterpreted.append(hashlib.sha256(data).hexdigest())

    def read(self, name: str) -> bytes | None:
        self.files.add(name)
        return self.context.files.read(name)

    def add_values(self, source: Source) -> None:
        """Adds a map, or YAML in a string."""
        if source.tree is UNKNOWN or (isinstance(source.tree, str) and self._has_template_structure(source.tree)):
            self.unknown_value(source)
        elif isinstance(source.tree, str):
            for document in self.context.budget.embedded(source):
                self._add_map(document)
        elif source.tree is not None:
            self._add_map(source)

    def add_file(self, name: str) -> bool:
        """Adds a values file as it is written. False where there is none."""
        data = self.read(name)
        if data is None:
            return False
        for document in parse(data, name):
            if document.at("sops.mac").tree:
                self.elsewhere(document, "These values are encrypted, and are not read.")
            else:
                self.values.append(document)
        return True

    def add_reference(self, reference: Source, folder: str | None = None) -> None:
        """Adds the values file that a path names."""
        path = self.known_text(reference)
        if not (path and self.add_file(joined(folder or self.folder, path))) and not self.add_loose_file(reference):
            self.elsewhere(reference)

    def add_loose_file(self, reference: Source) -> bool:
        wanted = (reference.text(()) or "").rpartition("/")[2]
        found = [each for each in self.context.loose_values if (each.file or "").rpartition("/")[2] == wanted]
        if len({each.file for each in found}) != 1:
            return False
        self.values += found
        self.files.add(str(found[0].file))
        return True

    def add_setting(self, source: Source, name: Source, value: object) -> None:
        """Adds one value, at a name in the syntax of `helm --set`."""
        if name.tree is UNKNOWN or self.is_unknown(name.tree):
            self.unknown_value(source)
        else:
            self._add_map(layer_setting(self.values, source, name.text(()) or "", value))

    def add_flag(self, source: Source, text: str, as_string: bool = False) -> None:
        """Adds the argument of `helm --set` or `--set-string`."""
        self.values += layers_of_flag(self.values, source, text, as_string)

    def add_pair(self, entry: Source, as_string: bool = False) -> None:
        """Adds a `name` and `value` that the tool joins into such an argument."""
        name, value = entry.at("name"), entry.at("value")
        if self.is_unknown(name.tree) or self.is_unknown(value.tree):
            self.add_setting(entry, name, UNKNOWN)
        else:
            self.add_flag(entry, f"{name.text(()) or ''}={value.text(()) or ''}", as_string)

    def _check_condition(self) -> None:
        if not (self.condition and self.values):
            return
        paths = (self.condition.text(()) or "").replace(" ", "").split(",")
        switches = (topmost(self.values, path) for path in paths if path)
        switch = next((each for each in switches if isinstance(each.tree, Scalar)), None)
        if switch and not switch.tree:
            message = "This switches the chart off, and its values are read as if it were on."
            self.unresolved.append(switch.place(Finding("not-read", "warning", (), message)))

    def _has_template_structure(self, text: str) -> bool:
        """Whether a template is anywhere but inside quotes, where it could add keys of its own."""
        return self.is_unknown(re.sub(r""":[ ]+("[^"\n]*"|'[^'\n]*')""", "", text))

    def _add_map(self, source: Source) -> None:
        if not isinstance(source.tree, dict):
            raise source.unreadable("Must be a map of Helm values.")
        tree = deep_copy(source.tree)
        for path, value in scalars_in(source.tree):
            if any(map(self.is_unknown, path)):
                self.unknown_value(source)
                return
            if self.is_unknown(value):
                put(tree, path, UNKNOWN)
                self.unknown_value(source.at(path))
        self.values.append(replace(source, tree=tree))
