"""The repository's own file for `gpuop review`: facts, waivers and accepted hazards."""

import posixpath
from dataclasses import dataclass, field

from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.tree import Tree, merge, pick
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.source import Source, bare
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .snapshot import Snapshot, folders_above
from .survey import SETTINGS_FILE

_FACTS = ("version", "cluster", "checks", "platform", "pools", "infrastructure")


@dataclass(frozen=True)
class Settings:
    facts: dict[str, Tree]
    """By the folder, file or `FILE#NAME` that they are for."""
    ignored: frozenset[str] = frozenset()
    accepted: dict[str, str] = field(default_factory=dict)
    """The reason for each token."""

    def facts_for(self, file: str, name: str) -> Tree:
        """The nearer path wins, and waivers add up."""
        paths = [*reversed(list(folders_above(file))), file, f"{file}#{name}"]
        layers = [self.facts[path] for path in paths if path in self.facts]
        waivers = [waiver for layer in layers for waiver in layer.get("checks", {}).get("waivers", [])]
        return merge(*layers, {"checks": {"waivers": waivers}} if waivers else {})


def read_settings(files: Snapshot) -> Settings:
    data = files.read(SETTINGS_FILE)
    if data is None and SETTINGS_FILE in files.entries:
        raise Source(None, SETTINGS_FILE).unreadable("Cannot be read, or is a link that leads out of the repository.")
    source, *others = parse(data or b"", SETTINGS_FILE) or [Source({}, SETTINGS_FILE)]
    if others:
        raise others[0].unreadable("Must be one document.")
    _require_keys(source, (*_FACTS, "paths", "ignore", "accept"))
    facts = {".": _facts(source)}
    for path, entry in _section(source, "paths", dict).entries(()):
        _require_keys(entry, _FACTS)
        facts[posixpath.normpath(path)] = _facts(entry)
    ignored = frozenset(posixpath.normpath(_text(each)) for each in _section(source, "ignore", list).items(()))
    accepted = {}
    for entry in _section(source, "accept", list).items(()):
        _require_keys(entry, ("token", "reason"))
        accepted[_text(entry.at("token"))] = _text(entry.at("reason"))
    return Settings(facts, ignored, accepted)


def _require_keys(source: Source, keys: tuple[str, ...]) -> None:
    if not isinstance(source.tree, dict):
        raise source.unreadable("Must be a map.")
    for key, entry in source.entries(()):
        if key not in keys:
            raise entry.unreadable("There is no such key here.", f"The keys are {', '.join(keys)}.")


def _section(source: Source, key: str, kind: type) -> Source:
    section = source.at(key)
    if section.tree is not None and not isinstance(section.tree, kind):
        raise section.unreadable(f"Must be a {'map' if kind is dict else 'list'}.")
    return section


def _text(source: Source) -> str:
    if not (text := (source.text(()) or "").strip()):
        raise source.unreadable("Must be given, as text.")
    return text


def _facts(source: Source) -> Tree:
    try:
        return GpuOperatorArgs.from_tree(bare(pick(source.tree, _FACTS))).tree()
    except ConfigError as error:
        raise refusal(*(source.at(finding.at).place(finding) for finding in error.findings)) from None
