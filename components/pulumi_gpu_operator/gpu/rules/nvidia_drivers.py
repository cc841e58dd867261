"""NVIDIADriver objects, against each other and the ClusterPolicy."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.predict.drivers import driver_objects

from .sources import docs, upstream
from .subjects import has_policy

_CONTROLLER = upstream("controllers/nvidiadriver_controller.go")
_GUIDE = docs("gpu-driver-configuration")
_SWITCH = "driver.useNvidiaDriverCRD"
_OWNER = "nvidia.com/gpu-operator.driver.owner"


@rule("error", fix=f"Set `{_SWITCH}` to true; in Helm values, `driver.nvidiaDriverCRD.enabled`.", source=_CONTROLLER)
def nvidia_drivers_not_enabled(config: Config) -> Problems:
    """With NVIDIADrivers, the ClusterPolicy hands the driver over to them."""
    if config["nvidiaDrivers"] and has_policy(config) and not config[_SWITCH]:
        outcome = (
            "are marked as disabled"
            if config.release.has(behaviours.NVIDIA_DRIVERS_NEED_SWITCH)
            else "compete with the policy's own driver"
        )
        yield Problem(_SWITCH, f"Without this the NVIDIADrivers {outcome}.")


@rule("warning", fix="Add an NVIDIADriver, unless it is applied elsewhere.", source=_GUIDE)
def no_nvidia_driver(config: Config) -> Problems:
    """A policy that hands the driver over to NVIDIADrivers comes with one."""
    if config["policyKind"] != "none" and config[_SWITCH] and config["driver.enabled"] and not config["nvidiaDrivers"]:
        # In the model an empty list is a choice: the drivers are components of their own.
        severity: Severity = "info" if config.origin == "model" and config.gave("nvidiaDrivers") else "warning"
        yield Problem(_SWITCH, "There is no NVIDIADriver here, and without one no driver is installed.", "", severity)


@rule("warning", fix="Set it in each NVIDIADriver.", source=_GUIDE)
def driver_section_unused(config: Config) -> Problems:
    """A driver feature that the policy asks for is also set in the NVIDIADrivers, unless they inherit it."""
    objects = driver_objects(config)
    if has_policy(config) and config[_SWITCH] and all(driver["inherit"] is False for driver in objects):
        for path in ("gds.enabled", "gdrcopy.enabled", "driver.rdma.enabled", "driver.usePrecompiled"):
            if objects and config[path] and not any(driver[path.removeprefix("driver.")] for driver in objects):
                yield Problem(path, "The NVIDIADrivers configure the driver, and none of them has this setting.")


@rule("warning", fix="Add a ClusterPolicy, unless it is applied elsewhere.", source=_CONTROLLER)
def nvidia_driver_needs_policy(config: Config) -> Problems:
    """Up to v26.3 an NVIDIADriver comes with a ClusterPolicy."""
    if (
        config["nvidiaDrivers"]
        and config["policyKind"] == "none"
        and config.release.has(behaviours.NVIDIA_DRIVERS_NEED_POLICY)
    ):
        message = f"There is no ClusterPolicy here, and {config.release.version} installs no driver without one."
        # The policy of a lone manifest is usually in another file.
        yield Problem(("nvidiaDrivers", 0), message, severity="info" if config.origin == "manifest" else None)


@rule("error", fix="Give each NVIDIADriver its own name.", source=_GUIDE)
def duplicate_nvidia_driver(config: Config) -> Problems:
    """No two NVIDIADrivers have the same name."""
    names = set()
    for driver in driver_objects(config):
        if (name := driver["name"]) in names:
            yield Problem(driver.at("name"), f"Another NVIDIADriver is named {name}, and one replaces the other.")
        names.add(name)


@rule("error", fix="Keep one default, with no selector.", source=upstream("internal/validator/validator.go"))
def default_nvidia_driver(config: Config) -> Problems:
    """At most one NVIDIADriver is the default, and it has no node selector."""
    defaults = [driver for driver in driver_objects(config) if driver["default"]]
    for driver in defaults[1:]:
        yield Problem(
            driver.at("default"), "Another NVIDIADriver is the default too, so the operator reconciles none of them."
        )
    for driver in defaults:
        if driver["nodeSelector"]:
            yield Problem(driver.at("nodeSelector"), "The API server refuses a selector on the default NVIDIADriver.")


@rule("error", fix="Select by a label of your own.", source=upstream("api/nvidia/v1alpha1/nvidiadriver_types.go"))
def reserved_node_selector(config: Config) -> Problems:
    """No NVIDIADriver selects by the label with which the operator assigns nodes."""
    if not config.release.has(behaviours.DRIVER_OWNER_LABEL):
        return
    for driver in driver_objects(config):
        if _OWNER in (driver["nodeSelector"] or {}):
            message = f"{_OWNER} is reserved, and its use here stops every NVIDIADriver."
            yield Problem(driver.at("nodeSelector"), message)
