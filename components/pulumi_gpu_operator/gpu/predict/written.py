"""Between what the user wrote and what takes effect: files that `extraObjects` supplies, and derived drivers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.comparison import differs, is_unknown, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.overrides import overridden, patches_for
from pulumi_gpu_operator.core.tree import Path, Tree, copied, dotted, put, split_path
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.operand import Content
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.resolve.drivers import DRIVER_SPELLINGS

from .drivers import DriverInEffect, driver_objects

_POLICY_SPELLING = {ours: theirs for theirs, ours in DRIVER_SPELLINGS.items()}


class SuppliedFiles(NamedTuple):
    """The files of a ConfigMap or Secret that a setting names, where `extraObjects` or `overrides` decides them."""

    setting: Path
    """Where the model would hold them, such as `migManager.config.data`."""
    written: Path
    files: Any


def with_supplied_files(config: Config) -> Config:
    """As if those files had been given in the model, so that an edit to them is judged in the same way."""
    if not (supplied := list(_supplied_files(config))):
        return config
    values = copied(config.values)
    for each in supplied:
        put(values, each.setting, each.files)
    return replace(config, values=values)


class WrittenPlaces:
    """Where the user wrote, or would write, each setting of one effective configuration."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def of(self, path: Path) -> Path:
        if "data" in path or "secretEnvData" in path:
            for length in range(1, len(path) + 1):
                if written := self._supplied.get(path[:length]):
                    return written
        if path[:1] != ("nvidiaDrivers",) or len(path) < 2 or not isinstance(path[1], int):
            return path
        driver = self._drivers[path[1]]
        setting = dotted(path[2:])
        return driver.at(_POLICY_SPELLING.get(setting, setting)) if setting else driver.origin

    @cached_property
    def _supplied(self) -> dict[Path, Path]:
        return {each.setting: each.written for each in _supplied_files(self._config)}

    @cached_property
    def _drivers(self) -> list[DriverInEffect]:
        return driver_objects(self._config)


def _supplied_files(config: Config) -> Iterator[SuppliedFiles]:
    values = config.values
    if "extraObjects" not in values and "overrides" not in values:
        return
    for section, content in _contents(config):
        name = value_at(values, (*section, *split_path(content.name)))
        if not isinstance(name, str) or not name:
            continue
        setting = (*section, *split_path(content.data))
        files = value_at(values, setting)
        written, item = _extra_object(config, content.kind, name)
        if isinstance(item, dict):
            yield SuppliedFiles(setting, written, _files(overridden(values, item)))
        elif item is UNKNOWN and files is None:
            yield SuppliedFiles(setting, written, UNKNOWN)
        elif files is not None and patches_for(values, content.kind, name):
            key = "stringData" if content.kind == "Secret" else "data"
            made = {"kind": content.kind, "metadata": {"name": name}, key: files}
            yield SuppliedFiles(setting, ("overrides",), _files(overridden(values, made)))


def _contents(config: Config) -> Iterator[tuple[Path, Content]]:
    for key, operand in OPERANDS.items():
        yield from (((key,), content) for content in operand.contents)
    for index in range(len(config["nvidiaDrivers"])):
        yield from ((("nvidiaDrivers", index), content) for content in NvidiaDriverArgs.contents)


def _extra_object(config: Config, kind: str, name: str) -> tuple[Path, Any]:
    """Its place, and the object: None if there is none, and UNKNOWN if one whose name is not known may be it."""
    extras = config.values.get("extraObjects", [])
    if extras is UNKNOWN:
        return ("extraObjects",), UNKNOWN
    for index, item in enumerate(extras):
        identity = [value_at(item, "kind"), value_at(item, "metadata.name")]
        namespace = value_at(item, "metadata.namespace")
        is_elsewhere = namespace is not None and differs(namespace, config.values["namespace"])
        if not is_elsewhere and not differs(identity, [kind, name]):
            return ("extraObjects", index), UNKNOWN if is_unknown(identity) else item
    return (), None


def _files(item: Tree) -> Any:
    files: Tree = {}
    for key in ("binaryData", "data", "stringData"):
        if (found := item.get(key)) is UNKNOWN:
            return UNKNOWN
        if isinstance(found, dict):
            files |= {str(name): text if text is UNKNOWN else str(text) for name, text in found.items()}
    return files
