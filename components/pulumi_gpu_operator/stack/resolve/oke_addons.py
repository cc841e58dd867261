"""How a configuration departs from Oracle's defaults: what the add-ons must be told, and what they cannot be."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.clouds.oke.addon_facts import GPU_OPERATOR, AddonFacts
from pulumi_gpu_operator.clouds.oke.resolve import installed
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, is_output
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get, is_empty, merge, pick, remove, scalars_in, split_path
from pulumi_gpu_operator.gpu.model.sections import OPERANDS

from . import resolve

# Settings that the components act on themselves, or that only describe the cluster.
_NEED_NO_ARGUMENT = (
    *("okeAddons", "version", "pools", "infrastructure", "cluster", "checks"),
    *("guard", "wait", "takeOver", "manage.namespace", "extraObjects", "networkOperator.enabled"),
)


def as_addons(config: Config) -> Config:
    """The same settings under add-on delivery."""
    if "okeAddons" in config.given:
        return config
    given = merge(config.given, {"okeAddons": {}})
    return resolve(given, origin=config.origin, derive=config.derived, unknown=config.unknown)


def argument_values(config: Config, addon: AddonFacts) -> Tree:
    """The value of each argument that the user gave, or that follows from what they gave, by Oracle's key."""
    oracles = _oracles(config)
    changed, found = _change(config.values, oracles, config.given), {}
    for key, argument in addon.arguments.items():
        value = get(changed, argument.at)
        if argument.appended and value is not None:
            value = value[len(get(oracles, argument.at, [])) :]
        if value is not None and not (isinstance(value, str) and not value):
            found[key] = value
    return found


def unhonoured(config: Config) -> dict[Path, bool]:
    """The settings that differ from Oracle's and that no argument carries, each with whether that is certain."""
    oracles = _oracles(config)
    left: Tree = copied(_change(config.values, oracles, config.given))
    for path in _honoured(config):
        remove(left, path)
    return dict(_asked(left, oracles, ()))


def _oracles(config: Config) -> Tree:
    own = config.given["okeAddons"]
    bare = {"gpuOperator": pick(own.get("gpuOperator", {}), ["enabled"]) | {"version": config.release.version}}
    bare |= {key: {} for key in pick(config.values["okeAddons"], ["networkOperator"])}
    return resolve({"okeAddons": bare}, derive=False).values


def _honoured(config: Config) -> Iterator[Path]:
    yield from map(split_path, _NEED_NO_ARGUMENT)
    yield ("nfd", "enabled") if config["nfd.enabled"] else ("nfd",)
    for addon in installed(config):
        yield from (argument.at for argument in addon.arguments.values())
    named = {argument.at for argument in GPU_OPERATOR.arguments.values()}
    for key, operand in OPERANDS.items():
        yield from (
            (key, *split_path(each.data)) for each in operand.contents if (key, *split_path(each.name)) in named
        )


def _change(value: Any, default: Any, given: Any) -> Any:
    """The part of a value that was given or is not the default, or None."""
    if isinstance(value, dict) and isinstance(default, dict):
        inner = {key: _change(item, default.get(key), get(given, (key,))) for key, item in value.items()}
        kept = {key: item for key, item in inner.items() if item is not None}
        return kept if kept or given is not None else None
    return value if given is not None or not _same(value, default) else None


def _same(value: Any, default: Any) -> bool:
    return _is_known(value) and bool(value == default)


def _is_known(value: Any) -> bool:
    return not any(leaf is UNKNOWN or is_output(leaf) for _, leaf in scalars_in(value))


def _asked(value: Any, default: Any, at: Path) -> Iterator[tuple[Path, bool]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _asked(item, get(default, (key,)), (*at, key))
    elif value is False or is_empty(value):
        if default:
            yield at, True
    elif default is None or at[-1] in IMAGE_PARTS:
        # Oracle ships images of its own, so even naming the chart's default asks for something.
        yield at, True
    elif not _same(value, default):
        yield at, _is_known(value)
