"""Pod settings that the CRDs accept, and Kubernetes refuses once the operator has made DaemonSets of them."""

import re
from collections import Counter
from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.pods import EnvVar, Resources
from pulumi_gpu_operator.core.kubernetes.scheduling import Toleration
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent, quantity
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.gpu.model.operand import SandboxOperand
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.rules.sources import docs, upstream
from pulumi_gpu_operator.gpu.rules.subjects import deployed, has_policy, is_addon
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

_KUBERNETES = "https://kubernetes.io/docs/concepts"
_BEFORE_GPUS = ("operator", "driver", "nvidiaDrivers", "pools", "toolkit", "devicePlugin")
_RESOURCE = re.compile(r"cpu|memory|ephemeral-storage|hugepages-.+|.+/.+")
# The exporter's embedded DCGM 4 takes 400 to 500 MiB. Source: github.com/NVIDIA/dcgm-exporter/issues/609.
_EXPORTER_MEMORY = "400Mi"
# Their containers are `sh -c`, and the default arguments are the script.
_SHELLS = ("devicePlugin", "migManager", "validator", "vfioManager", "kataManager")


def _given(config: Config, model: type) -> Iterator[Path]:
    """Where the user set a value of that class, or a list of them, outside the operands that are off."""
    for path, field, _ in fields_set_in(GpuOperatorArgs, config.given):
        is_one = model in (field.shape.model, *(inner.model for inner in field.shape.inner))
        if is_one and not _is_off(config, str(path[0])):
            yield path


def _is_off(config: Config, key: str) -> bool:
    if key in OPERANDS and issubclass(OPERANDS[key], SandboxOperand) and not config["sandboxWorkloads.enabled"]:
        return True
    return key in (*OPERANDS, "nfd") and config[key, "enabled"] is False


@rule("warning", fix="Keep one.", source=upstream())
def duplicate_env_name(config: Config) -> Problems:
    """No list of environment variables repeats a name."""
    for path in _given(config, EnvVar):
        for name, count in Counter(variable["name"] for variable in config[path] or []).items():
            if count > 1:
                yield Problem(path, f"{name} is set {count} times, and only the last counts.")


@rule("error", fix="Raise the limit.", source=f"{_KUBERNETES}/configuration/manage-resources-containers/")
def request_above_limit(config: Config) -> Problems:
    """No container asks for more of a resource than its limit, which may be the chart's default."""
    for path in _given(config, Resources):
        for name, request in (config[(*path, "requests")] or {}).items():
            limit = config[(*path, "limits", name)]
            if limit is not None and quantity(request) > quantity(limit):
                side = "requests" if config.gave((*path, "requests", name)) else "limits"
                yield Problem(
                    (*path, side, name),
                    f"The request for {name} is above its limit, so Kubernetes refuses the pods.",
                    f"Set `limits.{name}` to at least `requests.{name}`.",
                )


@rule("error", fix="Correct or remove it.", source=f"{_KUBERNETES}/configuration/manage-resources-containers/")
def resources_stop_operand(config: Config) -> Problems:
    """A container asks only for resources that exist before it runs, and may use enough memory to start."""
    for path in _given(config, Resources):
        for side in ("requests", "limits"):
            for name, amount in (config[(*path, side)] or {}).items():
                if not _RESOURCE.fullmatch(name):
                    fix = "Use cpu, memory or ephemeral-storage."
                    yield Problem((*path, side, name), "Kubernetes has no such resource, and refuses the pods.", fix)
                elif quantity(amount) < 0:
                    yield Problem((*path, side, name), "Kubernetes refuses a negative amount.")
        limits, at = config[(*path, "limits")] or {}, (*path, "limits", "memory")
        memory = quantity(limits.get("memory", 0))
        if 0 < memory < 2**20:
            message = "This is less than a mebibyte, in which no container starts."
            yield Problem(at, message, "Write Mi or Gi: m is a thousandth of a byte.")
        elif path[0] == "dcgmExporter" and 0 < memory < quantity(_EXPORTER_MEMORY) and _embeds_dcgm_4(config):
            message = "Users report that the exporter takes 400 to 500 MiB, so it is likely to be killed."
            yield Problem(at, message, "Allow 512Mi, and 1Gi on nodes with eight GPUs.", "warning")
        if path[0] in _BEFORE_GPUS and quantity(limits.get("nvidia.com/gpu", 0)) and config["devicePlugin.enabled"]:
            message = "No GPU is advertised until this operand runs, so on a new node its pod stays pending."
            yield Problem((*path, "limits", "nvidia.com/gpu"), message, "Remove it: operands see every GPU anyway.")


def _embeds_dcgm_4(config: Config) -> bool:
    return numbers(config["dcgmExporter.version"] or "") >= (4,) and not config["dcgm.enabled"]


@rule("error", fix="Set the option's variable in `env` instead.", source=upstream())
def args_replace_command(config: Config) -> Problems:
    """Where `args` replaces the container's command, its first item is a command and not an option."""
    keys = list(_SHELLS)
    # An NVIDIADriver's arguments are added after `init`.
    if not config["driver.useNvidiaDriverCRD"]:
        keys += ["driver", "vgpuManager"]
    for key in keys:
        if (config[key, "args", 0] or "").startswith("-") and any(deployed(config, key)):
            fix = "" if key in _SHELLS else "Put init first."
            yield Problem(
                (key, "args"), "These arguments replace the container's command, so the container exits.", fix
            )


@rule("error", fix="Use another key.", source=upstream())
def label_breaks_selector(config: Config) -> Problems:
    """The operands' labels leave out `name`, by which the sandbox managers' DaemonSets select their pods."""
    at = ("daemonsets", "labels", "name")
    if config[at] is not None and (key := next(deployed(config, "vfioManager", "ccManager", "kataManager"), None)):
        yield Problem(at, f"This overwrites the label that selects the pods of `{key}`, so its DaemonSet is refused.")


@rule("error", fix="Correct the toleration.", source=f"{_KUBERNETES}/scheduling-eviction/taint-and-toleration/")
def invalid_toleration(config: Config) -> Problems:
    """Each toleration is one that Kubernetes accepts in a pod."""
    for path in _given(config, Toleration):
        for index, toleration in enumerate(config[path] or []):
            exists, at = toleration.get("operator") == "Exists", (*path, index)
            if exists and toleration.get("value"):
                fix = "Remove the value, or use the operator Equal."
                yield Problem(at, "Kubernetes refuses a value with the operator Exists.", fix)
            if not exists and not toleration.get("key"):
                fix = "Give the key, or use the operator Exists."
                yield Problem(
                    at, "Kubernetes refuses a toleration that has no key, unless its operator is Exists.", fix
                )
            if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
                fix = "Remove `tolerationSeconds`."
                yield Problem(at, "Kubernetes accepts `tolerationSeconds` only with the effect NoExecute.", fix)


@rule("error", fix="Use a count from 1, or a share from 1% to 100%.", source=upstream())
def rolling_update_out_of_range(config: Config) -> Problems:
    """A rolling update may take at least one node, and at most all."""
    path = "daemonsets.rollingUpdate.maxUnavailable"
    if config[path] is not None and config["daemonsets.updateStrategy"] != "OnDelete":
        number, is_percent = count_or_percent(config[path])
        if not 0 < number <= (100 if is_percent else 2**31 - 1):
            yield Problem(path, "With this value no operand's DaemonSet is accepted.")


@rule("error", fix="Remove it: operands load kernel modules and edit the node as root.", source=upstream())
def operands_need_root(config: Config) -> Problems:
    """The operands' security context lets them run as root."""
    if not has_policy(config):
        return
    non_root, user = "daemonsets.podSecurityContext.runAsNonRoot", "daemonsets.podSecurityContext.runAsUser"
    if config[non_root]:
        yield Problem(non_root, "The validator's containers run as user 0, so the kubelet refuses to start them.")
    if config[user]:
        message = "The driver and the toolkit run as this user, who cannot edit the node."
        yield Problem(user, message, severity="warning")


@rule(
    "error",
    fix="Label the namespace pod-security.kubernetes.io/enforce=privileged.",
    source=docs("getting-started"),
)
def namespace_not_privileged(config: Config) -> Problems:
    """Pod Security admits privileged pods to the operator's namespace."""
    is_ours = config.derived and config["manage.namespace"] != "skip"
    if is_ours or is_addon(config):
        return
    level = config.fact("cluster.podSecurity")
    if level == "privileged":
        return
    if config["psa.enabled"]:
        message = f"The operator relabels its namespace only once its own pod runs, which {level} may not admit."
        yield Problem("psa.enabled", message, severity="warning")
    else:
        yield Problem("psa.enabled", f"The level {level} refuses every operand, and NFD's workers.")
