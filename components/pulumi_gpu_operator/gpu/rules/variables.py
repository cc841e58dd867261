"""Environment variables that the operands parse, and that the CRDs take as any text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.variables import ACCEPTS, HOST_PATHS, METRICS_FILE, OWNERS, STOCK_METRICS, SYNTAX
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .sources import upstream
from .subjects import deployed

_PLUGIN = "https://github.com/NVIDIA/k8s-device-plugin/blob/main/cmd/nvidia-device-plugin/main.go"


class _Variable(NamedTuple):
    container: str
    """An operand, or `driver.manager` for the driver manager of any."""
    at: Path
    name: str


def _containers(config: Config, only: str | None) -> Iterator[tuple[str, Path]]:
    """Those that run with an `env` of the user's, each with the path of that."""
    for key in OPERANDS:
        for container, at in ((key, (key, "env")), ("driver.manager", (key, "driverManager", "env"))):
            if only in (None, container) and key != "driver" and config.gave(at) and any(deployed(config, key)):
                yield container, at
    for container, path in (("driver", "env"), ("driver.manager", "manager.env")):
        if only in (None, container):
            yield from ((container, driver.at(path)) for driver in drivers(config) if driver.gave(path))


def _variables(config: Config, only: str | None = None) -> list[_Variable]:
    return [
        _Variable(container, (*at, index), known(variable["name"]))
        for container, at in dict.fromkeys(_containers(config, only))
        for index, variable in enumerate(config[at] or [])
    ]


def _values(config: Config, container: str, *names: str) -> Iterator[tuple[Path, str, str]]:
    """The place, name and value of those that have a value."""
    for _, at, name in _variables(config, container):
        # Kubernetes expands $(NAME) as the container starts.
        if name in names and (value := config[(*at, "value")]) and "$(" not in value:
            yield (*at, "value"), name, value


def plugin_variables(config: Config) -> dict[str, Any]:
    """The device plugin's environment: the user's, over what the operator sets."""
    with_cdi = "cdi-annotations,cdi-cri" if config.release.has(behaviours.NATIVE_CDI) else "envvar,cdi-annotations"
    listing = {"DEVICE_LIST_STRATEGY": with_cdi} if config["cdi.enabled"] else {}
    stock = {
        "FAIL_ON_INIT_ERROR": "true",
        "PASS_DEVICE_SPECS": "true",
        "DEVICE_LIST_STRATEGY": "envvar",
        "DEVICE_ID_STRATEGY": "uuid",
        "MPS_ROOT": config["devicePlugin.mps.root"] or "/run/nvidia/mps",
    }
    own = config.env("devicePlugin")
    return stock | (listing | own if config.release.has(behaviours.PLUGIN_VARIABLES_WIN) else own | listing)


@rule("error", fix="Correct the value.", source=_PLUGIN)
def variable_invalid(config: Config) -> Problems:
    """A variable has a name that Kubernetes accepts, and a value that its container can start with."""
    for variable in _variables(config):
        if "=" in variable.name:
            yield Problem((*variable.at, "name"), "Kubernetes refuses = in a name.", "Put the text after = in `value`.")
    for container, syntax in SYNTAX.items():
        if container != "driver.manager" or config.release.has(behaviours.DRIVER_MANAGER_CHECKS_VARIABLES):
            for at, name, value in _values(config, container, *syntax):
                pattern, expected = syntax[name]
                if not re.fullmatch(pattern, value):
                    yield Problem(at, f"The container exits on this value of {name}.", f"Give {expected}.")


@rule(
    "error",
    fix="Make the device plugin's DEVICE_LIST_STRATEGY one that the toolkit accepts.",
    source="https://github.com/NVIDIA/gpu-operator/issues/372",
)
def gpu_list_not_accepted(config: Config) -> Problems:
    """The toolkit and the device plugin agree on how a container's list of GPUs is passed."""
    if len(list(deployed(config, "toolkit", "devicePlugin"))) < 2:
        return
    ways = [way.strip() for way in plugin_variables(config)["DEVICE_LIST_STRATEGY"].split(",")]
    switches = [ACCEPTS[way] for way in ways if way in ACCEPTS]
    values = (known(config.env("toolkit").get(name) or default) for name, default in switches)
    if len(switches) == len(ways) and all(value.lower() in ("0", "f", "false") for value in values):
        name = switches[0][0]
        at = "toolkit.env" if name in config.env("toolkit") else "devicePlugin.env"
        message = "The toolkit ignores the device plugin's list of GPUs, so unprivileged pods get none."
        yield Problem(at, message, f"Set {name} to true in `toolkit.env`, or choose another DEVICE_LIST_STRATEGY.")


@rule("error", fix="Give the file's path on the node, from /, with no unix:// before it.", source=upstream())
def runtime_path_invalid(config: Config) -> Problems:
    """The container runtime's socket and configuration are given as paths of files on the node."""
    if config["cdi.nriPluginEnabled"]:
        return
    for at, name, value in _values(config, "toolkit", *HOST_PATHS):
        endings_of_the_other = (".toml", ".tmpl") if name.endswith("SOCKET") else (".sock",)
        if not value.startswith("/") or value.endswith("/"):
            yield Problem(
                at, f"The operator mounts the folder that {name} is in, and this value is not the path of a file."
            )
        elif value.endswith(endings_of_the_other):
            yield Problem(at, f"{name} has the path of the other file.", "Swap the socket and the configuration.")


@rule("warning", fix="Move it.", source=upstream())
def variable_misplaced(config: Config) -> Problems:
    """A well-known variable is set on the container that reads it."""
    variables = _variables(config)
    held = {(variable.container, variable.name) for variable in variables}
    for container, at, name in variables:
        owner = next((owner for pattern, owner in OWNERS.items() if re.fullmatch(pattern, name)), container)
        if (owner, name) in held or name in config.env(owner):
            continue
        place = f"`{owner}.env`"
        if owner == "driver.manager" and (container == "driver" or config[container, "driverManager"]):
            place = f"the `env` of its `{'manager' if container == 'driver' else 'driverManager'}`"
        yield Problem(at, f"{name} has no effect here.", f"Move it to {place}.")


@rule("warning", fix="Remove it, and set `mig.strategy`.", source=upstream())
def mig_strategy_in_variable(config: Config) -> Problems:
    """The MIG strategy is set in `mig.strategy`, which reaches the device plugin, GFD and the validator alike."""
    for operand in ("devicePlugin", "gfd"):
        for at, name, value in _values(config, operand, "MIG_STRATEGY", "GFD_MIG_STRATEGY"):
            if config["mig.strategy"] not in (None, value):
                yield Problem(at, f"{name} differs from `mig.strategy`, which the validator uses.")


@rule("error", fix="Remove it.", source=upstream("assets/state-dcgm-exporter"))
def exporter_variable_conflict(config: Config) -> Problems:
    """The exporter listens on the port of its Service, and is pointed at a DCGM and a metrics file that exist."""
    for at, _, value in _values(config, "dcgmExporter", "DCGM_EXPORTER_LISTEN"):
        if not value.endswith(":9400"):
            message = "The exporter's Service, and its probes where it has any, stay on port 9400."
            yield Problem(
                at, message, severity=None if config.release.has(behaviours.EXPORTER_HAS_PROBES) else "warning"
            )
    for at, _, value in _values(config, "dcgmExporter", "DCGM_REMOTE_HOSTENGINE_INFO"):
        if value.startswith("nvidia-dcgm:") and not config.deploys("dcgm"):
            yield Problem(at, "This Service exists only with `dcgm.enabled`, so the exporter cannot connect.")
    for at, file in _metrics_files(config):
        if config["dcgmExporter.config.name"]:
            if file != METRICS_FILE:
                message = "This and `dcgmExporter.config` name different files, and only one is read."
                yield Problem(at, message, severity="warning")
        elif file.rpartition("/")[2] not in STOCK_METRICS:
            message = "Nothing is mounted at this path, and NVIDIA's image has no such file, so the exporter exits."
            fix = f"Name a ConfigMap in `dcgmExporter.config.name`. It is mounted at {METRICS_FILE}."
            yield Problem(at, message, fix, None if file == METRICS_FILE else "warning")


def _metrics_files(config: Config) -> Iterator[tuple[Path, str]]:
    """The files that the user tells the exporter to read, unless it reads a ConfigMap through the API."""
    if config.env("dcgmExporter").get("DCGM_EXPORTER_CONFIGMAP_DATA", "none") != "none":
        return
    yield from ((at, value) for at, _, value in _values(config, "dcgmExporter", "DCGM_EXPORTER_COLLECTORS"))
    words = " ".join(map(known, config["dcgmExporter.args"] or []))
    if (option := re.search(r"(?:^| )(?:-f|--collectors)[ =](\S+)", words)) and any(deployed(config, "dcgmExporter")):
        yield ("dcgmExporter", "args"), option[1]
