"""How a change reaches an install from outside its settings: by what applies it, and by what it leaves unresolved."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from pulumi_gpu_operator.core.tree import digest
from pulumi_gpu_operator.fleet.hazards import Risk, hazard
from pulumi_gpu_operator.formats.read.installs import Install
from pulumi_gpu_operator.formats.read.installs.files import folder_of, joined
from pulumi_gpu_operator.formats.read.installs.kustomize_tree import PATCH_FIELDS
from pulumi_gpu_operator.formats.read.installs.objects import may_hold_install
from pulumi_gpu_operator.formats.read.source import Source, bare

from .search import Search
from .snapshot import is_within
from .survey import Survey, is_ours
from .unread import UNREAD, installing_passages

PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc", ".html", ".svg", ".png", ".ipynb")
# The fields of a Flux Kustomization and of an Argo CD Application that change what is applied, or where.
_SYNC_FIELDS = (
    *("targetNamespace", "components", "namePrefix", "nameSuffix", "kubeConfig", "destination"),
    *("source.kustomize", "source.directory", "source.plugin", "source.targetRevision"),
)
_VARIABLE = re.compile(r"(?:\$\{?|\b(?:var|local)\.|\{\{[-\s]*(?:\.?\w+\.)*\.?)([A-Za-z_]\w{1,80})")
_DEFINITION = re.compile(r"""([ \t]*)(?:- |export |variable )?["']?(\w+)["']?[ \t]*[:={]""")
# The end of a path, after any variable or `..`.
_PATH = re.compile(r"(?<![\w$.-])(?:\w[\w.-]{0,99}/){0,9}\w[\w.-]{0,99}\.(?:ya?ml|json|tpl|tftpl|j2|gotmpl)\b")


def cannot_tell(why: str, evidence: object, fix: str = "") -> Risk:
    message = f"What this change does cannot be told, because {why}. It may evict GPU workloads."
    return hazard("impact-unknown", (), message, evidence, fix, evicts=None)


@dataclass
class Surroundings:
    before: Search
    after: Search
    changed: Collection[str]

    def risks(self, old: Install, new: Install) -> Iterator[Risk]:
        """Those that touch an install whether or not its own files change."""
        were, are = self.before.survey.leading_to(old.file), self.after.survey.leading_to(new.file)
        lost = [name for name, parents in were.items() if not parents and name not in are]
        gained = [name for name, parents in are.items() if not parents and name not in were]
        # An install's own file is its only root where nothing in the repository applies it.
        if len(lost) > len(gained) or (len(were) > 1 and len(are) == 1 and old.file == new.file):
            message = f"`{(lost or list(were))[-1]}` no longer applies this install, so its cluster may lose it."
            yield hazard("install-removed", (), message, lost, evicts=None)
        elif left := _without_successor(lost, are, new):
            why = f"`{left[0]}` has moved or gone, and nothing shows that the same cluster applies the new path"
            yield cannot_tell(why, [lost, gained], "If it is another cluster's, the old one loses the operator.")
        elif self._syncs_differ(were, are):
            yield cannot_tell("it edits how Flux or Argo CD applies this install", self._content_of(are))
        if old.reader == "kustomize" and any(name in self.changed for name in old.files | new.files):
            subscription = list(self._subscription(self.after, new))
            if subscription != list(self._subscription(self.before, old)):
                yield cannot_tell("it edits the Subscription by which OLM picks the release", subscription)
        if edited := self._edited_inputs(old, new):
            why = f"it edits `{edited[0]}`, which may give a value that this install leaves unresolved"
            yield cannot_tell(why, self._content_of(edited))

    def patches(self, install: Install) -> Iterator[Risk]:
        """Flux lays these over the install, and they are not applied here."""
        leading = self.after.survey.leading_to(install.file)
        for name in leading:
            for spec in self._sync_specs(self.after.survey, name, leading):
                if any(self._names_chart(patch) for patch in spec.items("patches")):
                    yield cannot_tell(f"`{name}` patches this install after Kustomize", self._content_of([name]))

    def _subscription(self, search: Search, install: Install) -> Iterator[object]:
        """The operator's Subscription among a kustomization's files, and the patches for it."""
        survey = search.survey
        for document in (each for name in sorted(install.files & search.leads) for each in survey.documents(name)):
            if document.text("kind") == "Subscription" and self._names_chart(document):
                yield bare(document.at("spec").tree)
            for patch in (each for field in PATCH_FIELDS for each in document.items(field)):
                is_for_all = patch.text("target.kind") == "Subscription" and not patch.text("target.name")
                if is_for_all or ("Subscription" in repr(patch.tree) and self._names_chart(patch)):
                    file = joined(folder_of(document.file), patch.text("path") or "")
                    yield [bare(each.tree) for each in (patch, *survey.documents(file))]

    def _syncs_differ(self, were: Collection[str], are: Collection[str]) -> bool:
        """One more is another cluster, which changes nothing for the others."""
        if not any(name in self.changed for name in (*were, *are)):
            return False
        return bool(self._syncs(self.before.survey, were) - self._syncs(self.after.survey, are))

    def _syncs(self, survey: Survey, names: Collection[str]) -> Counter[str]:
        found: Counter[str] = Counter()
        for spec in (spec for name in names for spec in self._sync_specs(survey, name, names)):
            patches = [each for each in spec.items("patches") if self._may_patch(each)]
            found[digest([bare(each.tree) for each in (*map(spec.at, _SYNC_FIELDS), *patches)])] += 1
        return found

    def _sync_specs(self, survey: Survey, name: str, leading: Collection[str]) -> Iterator[Source]:
        """The specs in a file that sync a folder which holds one of `leading`."""
        if name not in survey.notes or not survey.notes[name].syncs:
            return
        for spec in (document.at("spec") for document in survey.documents(name)):
            paths = [each.text("path") for each in (spec, spec.at("source"), *spec.items("sources"))]
            folders = [survey.files.resolve(path.lstrip("/")) or "" for path in paths if path]
            if any(is_within(each, folders) for each in leading if each != name):
                yield spec

    def _names_chart(self, source: Source) -> bool:
        return may_hold_install(self.after.chart.name, repr(source.tree).encode())

    def _may_patch(self, patch: Source) -> bool:
        is_for_all = patch.at("target").tree and not patch.text("target.name")
        return self._names_chart(patch) or bool(is_for_all and "values" in (patch.text("patch") or ""))

    def _edited_inputs(self, old: Install, new: Install) -> list[str]:
        """The changed files that define one of its variables, or are something that it could not read."""
        sources = (new.version, new.namespace, *new.values, *new.objects)
        written = " ".join(repr(each.tree) for each in sources if each)
        unresolved = self._unresolved_text(new)
        variables = {*re.findall(r"\$\{(\w+)", written), *_VARIABLE.findall(unresolved)}
        objects = set(re.findall(r"\bname: *([\w.-]+)", unresolved))
        paths = set(_PATH.findall(unresolved))
        if not (variables or objects or paths):
            return []
        edited = []
        for name, edit in self._edits.items():
            is_near = is_within(new.file, [folder_of(name)]) or is_within(name, [folder_of(new.file)])
            # A plain word such as `name`, and a bare file name, are found all over a repository.
            words = [each for each in variables if is_near or not each.isalpha() or not each.islower()]
            is_named = any(f"/{name}".endswith(f"/{path}") for path in paths if is_near or "/" in path)
            is_input = is_named or edit.words.intersection(words) or edit.objects & objects
            if is_input and name not in old.files and name not in new.files:
                edited.append(name)
        return edited

    def _unresolved_text(self, install: Install) -> str:
        """The lines at which it is unresolved, or all that installs it in a file that is not read."""
        if install.reader == UNREAD:
            passages = installing_passages(install.chart, self.after.survey.files.read(install.file) or b"")
            return b"\n".join(passages).decode(errors="replace")
        found = []
        for finding in install.unresolved:
            lines = _text(self.after.survey, finding.file or install.file).splitlines()
            found += _block(lines, (finding.line or 1) - 1)
        return "\n".join(found)

    @cached_property
    def _edits(self) -> dict[str, "_Edit"]:
        edits = {}
        for name in sorted(self.changed):
            if not name.endswith(PROSE) and not is_ours(name):
                surveys = (self.before.survey, self.after.survey)
                old, new = (_definitions(_text(survey, name)) for survey in surveys)
                objects = [each for survey in surveys for each in survey.documents(name)]
                holders = [each for each in objects if each.text("kind") in ("Secret", "ConfigMap", "SealedSecret")]
                names = {each.text("metadata.name") or "" for each in holders}
                edits[name] = _Edit({word for word, _ in old ^ new}, names)
        return edits

    def _content_of(self, names: Collection[str]) -> list[bytes | None]:
        return [self.after.survey.files.read(name) for name in sorted(names) if name in self.changed]


def _without_successor(lost: list[str], leading: Collection[str], install: Install) -> list[str]:
    """The outermost files that went, and from whose folder nothing leads to the install now."""
    folders = {folder_of(name) for name in leading}
    return [name for name in lost if name not in install.files and folder_of(name) not in folders]


@dataclass(frozen=True)
class _Edit:
    words: set[str]
    """The keys and variables whose definitions differ."""
    objects: set[str]
    """The names of its Secrets and ConfigMaps."""


def _text(survey: Survey, name: str) -> str:
    return (survey.files.read(name) or b"").replace(b"\0", b"").decode(errors="replace")


def _definitions(text: str) -> set[tuple[str, int]]:
    lines = text.splitlines()
    matches = ((index, _DEFINITION.match(line)) for index, line in enumerate(lines))
    return {(match[2], hash(tuple(_block(lines, index)))) for index, match in matches if match}


def _block(lines: list[str], start: int) -> list[str]:
    """A line with those that are indented below it."""
    end = start + 1
    while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > _indent(lines[start])):
        end += 1
    return lines[start:end]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
