"""Settings that are accepted and have no effect."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, code, rule
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.operand import SandboxOperand
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, driver_objects, drivers

from .sources import upstream
from .subjects import has_policy

_STATES = upstream("controllers/state_manager.go")
_NOT_PRECOMPILED = ("repoConfig.configMapName", "certConfig.name", "secretEnv")
_NOT_RENDERED = ("nodeAffinity", "livenessProbe", "readinessProbe")
# Each setting, and the switch without which nothing reads it.
_SWITCHES = {
    "dcgmExporter.podLabelAllowlistRegex": "dcgmExporter.enablePodLabels",
    "dcgmExporter.hpcJobMapping.directory": "dcgmExporter.hpcJobMapping.enabled",
    "sandboxWorkloads.defaultWorkload": "sandboxWorkloads.enabled",
    "sandboxWorkloads.mode": "sandboxWorkloads.enabled",
    "vgpuManager.enabled": "sandboxWorkloads.enabled",
    "kataManager.enabled": "sandboxWorkloads.enabled",
}
_CHOOSES_THE_DRIVER = ("driver.version", "driver.usePrecompiled", "driver.kernelModuleType")
_OF_THE_DRIVER = (
    "driver.kernelModuleConfig",
    "gds.enabled",
    "gdrcopy.enabled",
    "driver.rdma.enabled",
    "driver.licensingConfig.secretName",
    "driver.licensingConfig.configMapName",
)


@rule("warning", fix="Remove it.", source=upstream())
def setting_never_read(config: Config) -> Problems:
    """No setting is used that the CRD accepts and the controller never reads."""
    yield from _unread_by_operands(config)
    yield from _unread_by_operator(config)
    for driver in drivers(config):
        if not driver.is_object and driver["usePrecompiled"]:
            for path in _NOT_PRECOMPILED:
                if driver[path]:
                    yield Problem(driver.at(path), "The operator does not give this to a precompiled driver.")
    for driver in driver_objects(config):
        yield from _unread_in_nvidia_driver(config, driver)


def _unread_by_operands(config: Config) -> Problems:
    if has_policy(config):
        for key in ("toolkit", "gds", "gdrcopy"):
            if config[key, "args"]:
                yield Problem((key, "args"), "The operator does not pass these to the container.", f"Use `{key}.env`.")
    drops_env = (
        config.release.has(behaviours.EXPORTER_VARIABLES_ONLY_ON_OPENSHIFT) and config["platform"] != "openshift"
    )
    if drops_env and config.deploys("dcgmExporter") and changed(config, "dcgmExporter.env"):
        yield Problem("dcgmExporter.env", "This release sets these only on OpenShift.", "Use v25.10.1 or later.")


def _unread_by_operator(config: Config) -> Problems:
    if config.origin == "manifest":
        for key in ("labels", "annotations"):
            if config.gave(("operator", key)) and config["operator", key]:
                yield Problem(
                    ("operator", key), "The operator passes these values to no pod.", f"Use `daemonsets.{key}`."
                )
    monitor = "operator.metrics.serviceMonitor.enabled"
    if config[monitor] is False and config.release.has(behaviours.OPERATOR_MONITOR_ALWAYS_CREATED):
        yield Problem(monitor, "The operator creates its ServiceMonitor anyway.")
    for key in ("app", "app.kubernetes.io/part-of"):
        at = ("daemonsets", "labels", key)
        if config[at] is not None:
            yield Problem(at, "The operator keeps its own value on pods.", "Use another key.")


def _unread_in_nvidia_driver(config: Config, driver: DriverInEffect) -> Problems:
    labels_at = driver.at("labels")
    if labels_at[0] != "daemonsets":
        for key in driver["labels"] or {}:
            if key.partition("/")[0] in ("app", "app.kubernetes.io") and config.gave((*labels_at, key)):
                yield Problem((*labels_at, key), "The operator drops this label.", "Use another key.")
    for key in _NOT_RENDERED:
        if driver[key]:
            fix = "Use `nodeSelector`." if key == "nodeAffinity" else ""
            yield Problem(driver.at(key), "The operator leaves this out of an NVIDIADriver's pods.", fix)
    if driver["gds.enabled"] and driver["gds.imagePullPolicy"] not in (None, "IfNotPresent"):
        yield Problem(
            driver.at("gds.imagePullPolicy"), "Under an NVIDIADriver this pull policy is always IfNotPresent."
        )


@rule("warning", fix="Turn on the switch that the setting depends on, or remove the setting.", source=_STATES)
def setting_needs_switch(config: Config) -> Problems:
    """A setting comes with the switch that makes the operator read it."""
    for path, switch in _SWITCHES.items():
        if changed(config, path) and not config[switch]:
            fix = f"Set {code(switch)} to true, or remove this."
            yield Problem(path, f"This setting has no effect while {code(switch)} is off.", fix)
    for driver in drivers(config):
        if driver.hosts_vgpus and has_policy(config) and not config["sandboxWorkloads.enabled"]:
            fix = "Set `sandboxWorkloads.enabled` to true."
            yield Problem(driver.at("driverType"), "No node gets a vGPU manager while sandbox workloads are off.", fix)
        if driver["rdma.useHostMofed"] and not driver["rdma.enabled"]:
            fix = "Set `rdma.enabled` if you use nvidia-peermem. DMA-BUF needs neither setting."
            yield Problem(
                driver.at("rdma.useHostMofed"), "This setting has no effect while `rdma.enabled` is off.", fix
            )
    if config["daemonsets.updateStrategy"] == "OnDelete" and changed(config, "daemonsets.rollingUpdate"):
        fix = "Remove it, or use RollingUpdate."
        yield Problem("daemonsets.rollingUpdate", "This setting has no effect under the strategy OnDelete.", fix)
    if has_policy(config) and not config["driver.enabled"] and not config["driver.useNvidiaDriverCRD"]:
        message = "The operator installs no driver here, so it neither builds nor licenses anything for it."
        fix = "Set that up on the nodes, or let the operator install the driver."
        yield from (Problem(path, message, fix) for path in _OF_THE_DRIVER if changed(config, path))


@rule("warning", fix="Change the driver in the node image, and remove this.", source=_STATES)
def driver_choice_unused(config: Config) -> Problems:
    """A driver's version or kind is chosen only where the operator installs the driver."""
    if not has_policy(config) or config["driver.enabled"] or config["driver.useNvidiaDriverCRD"]:
        return
    for path in _CHOOSES_THE_DRIVER:
        # Copied Helm values are full of defaults. In the model, even the default version is a choice.
        is_pinned = path == "driver.version" and config.origin == "model" and config.gave(path)
        if is_pinned or changed(config, path):
            yield Problem(path, "The driver comes with the nodes and not from the operator, so this does nothing.")


@rule("info", fix="Remove the settings, or switch the operand on.", source=_STATES)
def disabled_operand_has_settings(config: Config) -> Problems:
    """An operand that is not deployed has no arguments, environment or resources."""
    for key, operand in OPERANDS.items():
        settings = [name for name in ("args", "env", "resources") if changed(config, (key, name))]
        if not settings or (key in ("driver", "vgpuManager") and config["driver.useNvidiaDriverCRD"]):
            continue
        if config[key, "enabled"] is False:
            yield Problem((key, settings[0]), f"This setting has no effect while `{key}.enabled` is off.")
        elif issubclass(operand, SandboxOperand) and has_policy(config) and not config.deploys(key):
            mode = (
                f", in the mode {operand.mode}" if operand.mode and config.release.has(behaviours.SANDBOX_MODES) else ""
            )
            yield Problem((key, settings[0]), f"This operand is deployed only with `sandboxWorkloads` on{mode}.")


@rule("warning", fix="On the nodes, make /var/lib/kubelet a link to this directory.", source=upstream())
def kubelet_root_not_followed(config: Config) -> Problems:
    """Under a ClusterPolicy, the kubelet's directory is the usual one."""
    path = "hostPaths.kubeletRootDir"
    if has_policy(config) and (config[path] or "/var/lib/kubelet").rstrip("/") != "/var/lib/kubelet":
        yield Problem(
            path, "Only the DCGM exporter uses this directory; the device plugins still use /var/lib/kubelet."
        )
