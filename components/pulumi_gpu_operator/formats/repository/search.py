"""Every install of one chart in one revision of a repository."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import scalars_in
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.installs import Install, installs_in, may_define
from pulumi_gpu_operator.formats.read.installs.files import folder_of
from pulumi_gpu_operator.formats.read.installs.install import mentions
from pulumi_gpu_operator.formats.read.installs.references import is_kustomization
from pulumi_gpu_operator.formats.read.source import Source

from .charts import Chart
from .snapshot import Watched
from .survey import YAML, Survey
from .unread import UNREAD, unread_installs, unreadable_install

VALUES = "values"
"""The reader and the name of a values file that nothing installs."""
REFERRED_KINDS = ("ConfigMap", "OCIRepository", "HelmChart")
_BUILDS_AT_ONCE = 4


@dataclass(frozen=True)
class _Read:
    installs: list[Install]
    asked: frozenset[str]
    listed: frozenset[str]


@dataclass
class Search:
    chart: Chart
    survey: Survey
    unreached: dict[str, set[str]] = field(default_factory=dict)
    """The overlays whose installs are only counted, each with its files."""
    _reads: dict[str, _Read] = field(default_factory=dict)

    def reuse(self, other: "Search", changed: Collection[str]) -> None:
        """Takes over what the search of another revision has read from files that are the same here."""
        for name, read in other._reads.items():
            is_resolved = not any(install.unresolved for install in read.installs)
            listings = [(self.survey.files.names_in(each), other.survey.files.names_in(each)) for each in read.listed]
            if is_resolved and read.asked.isdisjoint(changed) and all(ours == theirs for ours, theirs in listings):
                self._reads[name] = read

    @cached_property
    def installs(self) -> list[Install]:
        """A base is not among them, unless Flux or Argo CD also applies it directly."""
        overlays = [name for name in self.leads if is_kustomization(name) and self._is_applied(name)]
        # Kustomize is a program of its own, so several can run at once.
        with ThreadPoolExecutor(_BUILDS_AT_ONCE) as pool:
            built = [install for installs in pool.map(self._of_overlay, sorted(overlays)) for install in installs]
        covered = self._used_by(built)
        referring = {name for name, notes in self.survey.notes.items() if notes.may_refer_to_chart}
        others = [name for name in (self.leads | referring) - covered if not is_kustomization(name)]
        found = [*built, *(install for name in sorted(others) for install in self.installs_of(name))]
        bases = _bases_among(found)
        outermost = [each for each in found if each.file not in bases or self._is_synced_itself(each)]
        # What applies an install may hold a patch for it, and is no second one.
        applying = {name for each in found for names in self.survey.leading_to(each.file).values() for name in names}
        outermost = [each for each in outermost if each.reader != UNREAD or each.file not in applying]
        covered = self._used_by(found)
        noted = [name for name, notes in self.survey.notes.items() if self.chart.name in notes.may_be_values_of]
        loose = filter(None, (self.as_values(name) for name in sorted(noted) if name not in covered))
        return [self._with_config_maps(each) for each in (*self._joined_by_folder(outermost), *loose)]

    @cached_property
    def leads(self) -> set[str]:
        """The files that name the chart, and the kustomizations that include them."""
        return self.survey.including(self._naming)

    def installs_of(self, name: str) -> list[Install]:
        if name not in self._reads:
            files = Watched(self.survey.files)
            installs = self._read(files, name)
            used = files.asked if is_kustomization(name) else set(self.survey.files.route(name))
            installs = [replace(each, files=each.files | self._routes(each.files, used)) for each in installs]
            self._reads[name] = _Read(installs, frozenset(files.asked), frozenset(files.listed))
        return self._reads[name].installs

    def as_values(self, name: str, is_known: bool = False) -> Install | None:
        """A file as all the values of an install. Unless that `is_known`, it has to look like them."""
        data = self.survey.files.read(name)
        if data is None:
            return None
        try:
            documents = parse(data, name)
        except ConfigError as error:
            is_named = mentions(self.chart.name, name.encode(errors="replace")) and "values" in name
            return unreadable_install(self.chart.name, name, data, error.findings) if is_known or is_named else None
        if not is_known and not any(map(self.chart.is_values, documents)):
            return None
        values = tuple(each for each in documents if not each.text("kind")) or (Source({}, name),)
        objects = tuple(each for each in documents if each.text("kind"))
        return Install(self.chart.name, VALUES, name, VALUES, values=values, objects=objects, files=frozenset([name]))

    def _of_overlay(self, name: str) -> list[Install]:
        files = frozenset(self.unreached.get(name, ()))
        written = [each for file in files & self.leads if not is_kustomization(file) for each in self.installs_of(file)]
        # Other manifests go with a Helm install, and patches have its name.
        readable = [each for each in written if each.reader != UNREAD]
        names = {each.name.rpartition("/")[2] for each in readable if each.values} or {each.name for each in readable}
        counted = [Install(self.chart.name, "kustomize", name, each, files=files) for each in sorted(names)]
        return counted or self.installs_of(name)

    def _read(self, files: Watched, name: str) -> list[Install]:
        chart, data = self.chart.name, files.read(name) or b""
        try:
            installs = installs_in(files, name, chart) if may_define(name, data, chart) else []
            if any(each.unresolved for each in installs) and (others := self._objects_for(installs, files)):
                installs = installs_in(files, name, chart, others)
        except ConfigError as error:
            if is_kustomization(name):
                return [unreadable_install(chart, name, data, error.findings)]
            return unread_installs(chart, name, data, error.findings)
        if installs and installs[0].reader == "template":
            return unread_installs(chart, name, data, installs[0].unresolved)
        if installs or self._is_readers_own(name):
            return installs
        return unread_installs(chart, name, data)

    def _is_readers_own(self, name: str) -> bool:
        """Whether a reader has found that the file's Applications or releases are not the chart's."""
        return any(each.text("kind") in ("Application", "HelmRelease") for each in self.survey.documents(name))

    def _is_applied(self, kustomization: str) -> bool:
        return kustomization not in self.survey.included_by or bool(self.survey.syncing(kustomization))

    def _is_synced_itself(self, install: Install) -> bool:
        return is_kustomization(install.file) and bool(self.survey.syncing(install.file))

    def _used_by(self, installs: Iterable[Install]) -> set[str]:
        return {name for install in installs for name in install.files}

    def _routes(self, names: Iterable[str], asked: Iterable[str | None]) -> frozenset[str]:
        linked = (step for name in names for step in self.survey.files.route(name))
        return frozenset(filter(None, (*linked, *asked)))

    @cached_property
    def _naming(self) -> list[str]:
        return [name for name, notes in self.survey.notes.items() if self.chart.name in notes.names_charts]

    @cached_property
    def _objects_by_name(self) -> dict[str, list[Source]]:
        """The objects that an install may refer to, from the files that name the chart or are in its folder."""
        in_folder = [name for name, notes in self.survey.notes.items() if self.chart.name in notes.may_be_values_of]
        found = defaultdict(list)
        for name, data in self.survey.files.read_all({*self._naming, *in_folder}):
            if name.endswith(YAML) and any(kind.encode() in data for kind in REFERRED_KINDS):
                for each in self.survey.documents(name):
                    if each.text("kind") in REFERRED_KINDS:
                        found[each.text("metadata.name") or ""].append(each)
        return found

    def _nearest(self, names: Iterable[object], folder: str) -> Iterator[Source]:
        """The objects of these names in a folder, or else the only one in the repository."""
        for name in dict.fromkeys(name for name in names if isinstance(name, str)):
            named = self._objects_by_name.get(name, [])
            for kind in REFERRED_KINDS:
                candidates = [each for each in named if each.text("kind") == kind]
                beside = [each for each in candidates if folder_of(each.file) == folder]
                if len(beside or candidates) == 1:
                    yield (beside or candidates)[0]

    def _objects_for(self, installs: Sequence[Install], files: Watched) -> list[Source]:
        """What their unresolved references may name."""
        holders = {finding.file for each in installs for finding in each.unresolved if finding.file}
        specs = [each.at("spec") for name in sorted(holders) for each in self.survey.documents(name)]
        references = [each for spec in specs for each in (spec.at("chartRef"), *spec.items("valuesFrom"))]
        found = list(self._nearest((each.text("name") for each in references), folder_of(installs[0].file)))
        files.asked.update(str(each.file) for each in found)
        return found

    def _with_config_maps(self, install: Install) -> Install:
        """With those that its settings name, such as a device plugin's, and without a whole cluster's others."""
        own = [each for each in install.objects if each.text("kind") != "ConfigMap"]
        names = [text for each in (*install.values, *own) for _, text in scalars_in(each.tree) if isinstance(text, str)]
        given = {each.text("metadata.name"): each for each in install.objects if each.text("kind") == "ConfigMap"}
        near = self._nearest((name for name in names if name not in given), folder_of(install.file))
        added = [each for each in near if each.text("kind") == "ConfigMap"]
        kept = [each for name, each in given.items() if name in names]
        files = install.files | {str(each.file) for each in added}
        return replace(install, objects=(*own, *kept, *added), files=files)

    def _joined_by_folder(self, installs: Iterable[Install]) -> Iterator[Install]:
        """Manifests without a root object, such as an NVIDIADriver, join the one other install in their folder."""
        by_folder = defaultdict(list)
        for install in installs:
            by_folder[folder_of(install.file)].append(install)
        for neighbours in by_folder.values():
            parts = [each for each in neighbours if is_part(self.chart, each)]
            whole = [each for each in neighbours if not is_part(self.chart, each)]
            if len(whole) != 1 or any(each.reader == "kustomize" for each in neighbours):
                yield from neighbours
                continue
            objects = [each for install in (*whole, *parts) for each in install.objects]
            yield replace(whole[0], objects=tuple(objects), files=frozenset(self._used_by(neighbours)))


def _bases_among(installs: Iterable[Install]) -> set[str]:
    """The files that another install builds on. Of two that read each other, the first stands for both."""
    uses = {(install.file, name) for install in installs for name in install.files if name != install.file}
    return {name for user, name in uses if (name, user) not in uses or user < name}


def is_part(chart: Chart, install: Install) -> bool:
    """Whether it is only manifests that add to an install which is somewhere else."""
    kinds = {each.text("kind") for each in install.objects}
    return bool(kinds) and not install.values and None not in kinds and kinds.isdisjoint(chart.root_kinds)
