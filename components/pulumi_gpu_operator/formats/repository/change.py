"""The installs that differ between a revision and the working tree."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pulumi_gpu_operator.core.catalog import is_version, with_v
from pulumi_gpu_operator.core.findings import ConfigError, Finding
from pulumi_gpu_operator.fleet.hazards import Risk
from pulumi_gpu_operator.formats.read.installs import Install
from pulumi_gpu_operator.formats.read.installs.files import folder_of
from pulumi_gpu_operator.formats.read.installs.install import mentions

from .added_releases import release_files
from .charts import CHARTS, Chart
from .git import Git
from .pairing import Pair, fingerprint, pairs
from .search import VALUES, Search, is_part
from .settings import Settings, read_settings
from .snapshot import Snapshot, is_within
from .surroundings import PROSE, Surroundings, cannot_tell
from .survey import Survey, is_ours
from .unreached import unreached_overlays
from .unread import UNREAD, unreadable_install

# NVIDIA numbers the releases of both operators by year and month.
_RELEASE = re.compile(rb"(?<![\d.])[23]\d\.(?:1[0-2]|[1-9])\.\d{1,2}(?!\.?\d)")
# Argo CD lays such a file's parameters over those of an Application.
_ARGO_OVERRIDES = ".argocd-source"


@dataclass(frozen=True)
class Side:
    files: Snapshot
    settings: Settings


@dataclass(frozen=True)
class Touched:
    pair: Pair
    risks: tuple[Risk, ...] = ()
    """Those that do not show in its settings."""


@dataclass
class Change:
    base: Side
    head: Side
    changed: set[str]
    touched: list[Touched] = field(default_factory=list)
    untouched: list[Install] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The changed files that name a chart, and that no install is known to read."""


def find_change(
    git: Git, commit: str, paths: Collection[str] = (), programs: Collection[tuple[str, str]] = ()
) -> Change:
    """With `paths`, only the installs that have a file there. `programs` are modules to run, with a variable."""
    changed = git.changed_since(commit)
    base_files = Snapshot(git, git.entries(commit))
    head_files = base_files.working_tree(changed)
    base, head = Side(base_files, _earlier_settings(base_files)), Side(head_files, read_settings(head_files))
    change = Change(base, head, changed)
    unsearched = {*head.settings.ignored, *(file for file, _ in programs)}
    old_survey = Survey.of(base_files, unsearched)
    new_survey = old_survey.after(head_files, changed, unsearched)
    used = set(unsearched)
    for chart in CHARTS:
        before, after = Search(chart, old_survey), Search(chart, new_survey)
        before.unreached = after.unreached = unreached_overlays(before, after, changed)
        used.update(name for install in after.installs for name in install.files)
        before.reuse(after, changed)
        surroundings = Surroundings(before, after, changed)
        for pair in pairs(before, after):
            names = {name for install in pair.sides for name in install.files}
            used |= names
            for search, install in ((before, pair.old), (after, pair.new)):
                used.update(search.survey.leading_to(install.file) if install else ())
            if not paths or any(is_within(name, paths) for name in names):
                _sort(change, pair, surroundings)
    for file, variable in programs:
        _add_program(change, file, variable)
    for name in sorted(changed - used):
        if (paths and not is_within(name, paths)) or is_within(name, head.settings.ignored):
            continue
        if base_files.is_submodule(name) or head_files.is_submodule(name):
            _add_submodule(change, name, git.submodule_diff(commit, name))
        elif not (name.endswith(PROSE) or is_ours(name)):
            _add_unread(change, name)
    return change


def _earlier_settings(files: Snapshot) -> Settings:
    # The change may be the one that mends the file.
    with suppress(ConfigError):
        return read_settings(files)
    return Settings({})


def _sort(change: Change, pair: Pair, surroundings: Surroundings) -> None:
    if not (pair.old and pair.new):
        change.touched.append(Touched(pair, tuple(_risks_of_adding(pair.new, surroundings)) if pair.new else ()))
        return
    risks = tuple(surroundings.risks(pair.old, pair.new))
    if risks or _is_edited(change, pair.old, pair.new, surroundings):
        change.touched.append(Touched(pair, (*risks, *surroundings.patches(pair.new))))
    else:
        change.untouched.append(pair.new)


def _risks_of_adding(install: Install, surroundings: Surroundings) -> Iterator[Risk]:
    beside = (each for each in surroundings.before.installs if folder_of(each.file) == folder_of(install.file))
    if is_part(surroundings.after.chart, install) or (install.reader == VALUES and any(beside)):
        yield cannot_tell("this may add to an install that already runs", fingerprint(install))


def _is_edited(change: Change, old: Install, new: Install, surroundings: Surroundings) -> bool:
    if old.identity != new.identity or fingerprint(old) != fingerprint(new):
        return True
    if change.base.settings.facts_for(old.file, old.name) != change.head.settings.facts_for(new.file, new.name):
        return True
    releases = {*release_files(change.base.files, old.file), *release_files(change.head.files, new.file)}
    if any(_may_use(new, name) for name in releases & change.changed):
        return True
    if new.reader == UNREAD and new.file.endswith(".py"):
        # A program may take its settings from any module beside it.
        return any(name.endswith(".py") and is_within(name, [folder_of(new.file)]) for name in change.changed)
    if not new.unresolved or (new.reader == UNREAD and len(new.files) == 1):
        return False
    # What was not resolved is missing from the fingerprint, so any edit near it counts.
    edited = (old.files | new.files) & change.changed
    return any(_differs(name, surroundings) for name in edited if _bears_on(name, new, surroundings.after))


def _may_use(install: Install, release_file: str) -> bool:
    version = (install.version and install.version.text(())) or ""
    return not is_version(version) or release_file.endswith(f"{install.chart}-{with_v(version)}.yaml")


def _bears_on(name: str, install: Install, search: Search) -> bool:
    """A kustomization may hold a whole cluster, of which most has nothing to do with the chart."""
    if install.reader != "kustomize" or name in search.leads:
        return True
    return all(parent in search.leads for parent in search.survey.included_by.get(name, ()))


def _differs(name: str, surroundings: Surroundings) -> bool:
    """By more than comments and layout."""
    old, new = (search.survey.documents(name) for search in (surroundings.before, surroundings.after))
    return not (old and new) or [each.tree for each in old] != [each.tree for each in new]


def _add_program(change: Change, file: str, variable: str) -> None:
    from .programs import program_install

    old, new = (program_install(side.files, file, variable) for side in (change.base, change.head))
    if old and new and new.reader != UNREAD and fingerprint(old) == fingerprint(new):
        change.untouched.append(new)
    elif old or new:
        change.touched.append(Touched(Pair(old, new)))


def _add_submodule(change: Change, name: str, diff: bytes) -> None:
    """Its files are in another repository, and any of them may be an install."""
    change.touched.append(Touched(Pair(_unread(CHARTS[0], name, b""), _unread(CHARTS[0], name, diff))))


def _add_unread(change: Change, name: str) -> None:
    """For a changed file that no install is known to read."""
    revisions = (change.base.files, change.head.files)
    path = name.encode(errors="replace")
    old, new = (b"%s\n%s" % (path, files.read(name) or b"") if name in files.entries else b"" for files in revisions)
    chart = next((chart for chart in CHARTS if mentions(chart.name, old + new)), None)
    if chart and _may_steer_an_install(name, old, new):
        change.touched.append(Touched(Pair(_unread(chart, name, old), _unread(chart, name, new))))
    elif chart:
        change.passed_over.append(name)


def _may_steer_an_install(name: str, old: bytes, new: bytes) -> bool:
    """Whether it overrides an Application, or no longer names a release that it did, as after a bot's upgrade."""
    is_override = name.rpartition("/")[2].startswith(_ARGO_OVERRIDES)
    return is_override or not set(_RELEASE.findall(old)) <= set(_RELEASE.findall(new))


def _unread(chart: Chart, name: str, data: bytes) -> Install:
    message = "This may set the operator's release or values, in a form that is not read."
    fix = "If it does not, list it under `ignore` in .gpuop.yaml."
    return unreadable_install(
        chart.name, name, data, [Finding("values-elsewhere", "warning", (), message, fix, file=name)]
    )
