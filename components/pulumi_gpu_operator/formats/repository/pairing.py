"""Which install before a change is which install after it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from pulumi_gpu_operator.core.tree import digest, scalars_in
from pulumi_gpu_operator.formats.read.installs import Install
from pulumi_gpu_operator.formats.read.installs.files import folder_of
from pulumi_gpu_operator.formats.read.source import Source

from .search import VALUES, Search
from .unread import UNREAD


@dataclass(frozen=True)
class Pair:
    old: Install | None
    """None for one that is added."""
    new: Install | None
    """None for one that is removed."""

    @property
    def sides(self) -> list[Install]:
        return [install for install in (self.old, self.new) if install]

    @property
    def latest(self) -> Install:
        return self.sides[-1]


def fingerprint(install: Install) -> str:
    """The same for the same settings, wherever they are written and whatever comments they have."""
    facts = (install.version, install.namespace, install.release_name)
    objects = sorted(map(_content, install.objects))
    unresolved = [finding.message for finding in install.unresolved]
    settings = [[each and each.text(()) for each in facts], list(map(_content, install.values)), install.alias]
    return digest([settings, objects, unresolved, install.uninterpreted])


def _content(source: Source) -> str:
    return digest([sorted(map(repr, scalars_in(source.tree))), sorted(map(repr, _empty_parts(source)))])


def _empty_parts(source: Source) -> Iterator[object]:
    """An empty list replaces a default, so it is a setting too."""
    if isinstance(source.tree, list | dict) and not source.tree:
        yield source.path[-3:], source.tree
    for inner in (*source.items(()), *(inner for _, inner in source.entries(()))):
        yield from _empty_parts(inner)


def pairs(before: Search, after: Search) -> list[Pair]:
    old, new = _by_identity(before.installs), _by_identity(after.installs)
    _add_other_side_of_values(old, new, after)
    _add_other_side_of_values(new, old, before)
    found = [Pair(old.pop(identity), new.pop(identity)) for identity in sorted(old.keys() & new.keys())]
    _drop_abandoned_bases(new, before, after)
    found += _take_matches(old, new, lambda install: (_short_name(install), install.file))
    found += _take_overlays(old, new)
    for key in _SIGNS_OF_A_MOVE:
        found += _take_matches(old, new, key)
    return [*found, *(Pair(each, None) for each in old.values()), *(Pair(None, each) for each in new.values())]


def _by_identity(installs: Iterable[Install]) -> dict[str, Install]:
    return {install.identity: install for install in installs}


def _add_other_side_of_values(ours: dict[str, Install], theirs: dict[str, Install], search: Search) -> None:
    """A values file stays one when it is emptied, misspelt or broken."""
    used = {name for install in theirs.values() for name in install.files}
    for install in ours.values():
        if install.reader == VALUES and install.file not in used and (other := search.as_values(install.file, True)):
            theirs[other.identity] = other


def _drop_abandoned_bases(new: dict[str, Install], before: Search, after: Search) -> None:
    """What a removed install leaves behind, such as its base or its values, is not where it has moved to."""
    parts = {name for install in before.installs for name in install.files - {install.file}}
    for identity, install in list(new.items()):
        if install.file in parts and not after.survey.syncing(install.file):
            del new[identity]


def _short_name(install: Install) -> str:
    """Without its namespace, whose change is judged as an edit."""
    return install.name.rpartition("/")[2]


def _file_name(install: Install) -> str:
    return install.file.rpartition("/")[2]


# The surest first. Flux, Argo CD and Terraform uninstall what is renamed, so the name has to stay.
_SIGNS_OF_A_MOVE: tuple[Callable[[Install], Hashable], ...] = (
    lambda install: (_short_name(install), fingerprint(install), _file_name(install)),
    lambda install: (_short_name(install), fingerprint(install)),
    lambda install: (_short_name(install), folder_of(install.file)),
    lambda install: (_short_name(install), install.file.split("/")[-2:][0]),
    lambda install: (_short_name(install), _file_name(install)),
    _short_name,
)


def _take_matches(old: dict[str, Install], new: dict[str, Install], key: Callable[[Install], Hashable]) -> list[Pair]:
    """Those that have the same key, where that leaves no doubt."""
    groups: dict[Hashable, tuple[list[Install], list[Install]]] = defaultdict(lambda: ([], []))
    for side, installs in enumerate((old, new)):
        for install in installs.values():
            groups[key(install)][side].append(install)
    found = []
    for were, are in groups.values():
        if len(were) == len(are) == 1 or (were and are and len(set(map(fingerprint, (*were, *are)))) == 1):
            found += [Pair(old.pop(was.identity), new.pop(now.identity)) for was, now in zip(were, are, strict=False)]
    return found


def _take_overlays(old: dict[str, Install], new: dict[str, Install]) -> list[Pair]:
    """Those that now build on an old one's file, and those whose file cannot be read on one side."""
    by_file = defaultdict(list)
    for install in old.values():
        by_file[install.file].append(install)
    found = []
    for now in new.values():
        candidates = [was for name in sorted(now.files) for was in by_file.get(name, ())]
        found += [Pair(was, now) for was in candidates if _continues(was, now)]
    for pair in found:
        old.pop(pair.sides[0].identity, None)
        new.pop(pair.latest.identity, None)
    return found


def _continues(old: Install, new: Install) -> bool:
    if old.reader in (UNREAD, VALUES, "umbrella") or new.reader == UNREAD:
        return True
    return _short_name(old) == _short_name(new)
