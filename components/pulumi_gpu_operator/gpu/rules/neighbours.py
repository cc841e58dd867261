"""The objects beside the operator in a Pulumi stack. Only a policy pack sees them, so elsewhere these find nothing."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, known
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get, split_path
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.sections import OPERANDS, SECTIONS
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .references import BUILT_IN
from .sources import docs, upstream

POD_SECURITY = "pod-security.kubernetes.io/enforce"

_POD_AT = {"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec"} | dict.fromkeys(
    ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"), "spec.template.spec"
)
_INJECTION = (("labels", "istio-injection"), ("annotations", "linkerd.io/inject"))
# Labels that Kubernetes, the clouds, NFD and GFD add, which no pool needs to declare.
_ADDED_LABEL = re.compile(
    r"(.*\.)?(kubernetes\.io|k8s\.io|nvidia\.com|amazonaws\.com|k8s\.aws|google\.com|gke\.io|azure\.com|oraclecloud\.com"
    r"|karpenter\.sh)/.*|name|agentpool|hostname|displayName"
)


class Named(NamedTuple):
    """A ConfigMap that a setting names, and whose files it does not hold."""

    at: Path
    name: str
    data: Path


def neighbours(config: Config, kind: str) -> Iterator[tuple[Path, Tree]]:
    return ((("neighbours", i), item) for i, item in enumerate(config.neighbours or ()) if item["kind"] == kind)


def extra_objects(config: Config) -> list[Tree]:
    return [item for item in config["extraObjects"] or [] if inside(item, "kind")]


def inside(tree: Any, *path: str | int) -> Any:
    """Like `get`, but raises NotKnown at or above the value."""
    for step in path:
        tree = get(known(tree), (step,))
    return known(tree)


def tolerations_of(item: Tree, *pod_at: str) -> list[Tree]:
    """What is malformed is for the API server to refuse."""
    found = inside(item, *pod_at, "tolerations")
    return [each for each in found if isinstance(known(each), dict)] if isinstance(found, list) else []


def pod_path(item: Tree) -> Path | None:
    return split_path(_POD_AT[item["kind"]]) if item["kind"] in _POD_AT else None


def runs(item: Tree, program: str) -> bool:
    """Whether a workload is known to run a program that matches, by its command or else by its image."""
    at = pod_path(item)
    containers = get(item, (*at, "containers")) if at else None
    if not isinstance(containers, list):
        return False
    names = (get(container, ("command", 0), get(container, "image")) for container in containers)
    return any(isinstance(name, str) and re.fullmatch(f"(.*/)?({program})([:@].*)?", name) for name in names)


def may_select(selector: Tree, pool: ResolvedPool) -> bool:
    labels = labels_of(pool)
    return all(
        labels[key] == value if key in labels else _ADDED_LABEL.fullmatch(key) for key, value in selector.items()
    )


def named_config_maps(config: Config) -> Iterator[Named]:
    in_use = [
        ((key,), section.contents)
        for key, section in SECTIONS.items()
        if section.contents and key in OPERANDS and config.deploys(key)
        if key != "driver" or not config["driver.useNvidiaDriverCRD"]
    ]
    objects = [(("nvidiaDrivers", d.index or 0), NvidiaDriverArgs.contents) for d in drivers(config) if d.is_object]
    for at, contents in (*in_use, *objects):
        for content in contents:
            name_at, data_at = (*at, *split_path(content.name)), (*at, *split_path(content.data))
            is_foreign = content.kind == "ConfigMap" and (name := config[name_at]) and name not in BUILT_IN.values()
            if is_foreign and get(config.values, data_at) is None:
                yield Named(name_at, config[name_at], data_at)


def _namespace(config: Config) -> str | None:
    """None for manifests that do not show where their operator runs."""
    return None if config.origin == "manifest" and not config.gave("namespace") else config["namespace"]


def _own_namespace(config: Config) -> Iterator[tuple[Path, Tree]]:
    for at, item in neighbours(config, "Namespace"):
        if (name := get(item, "metadata.name")) is not UNKNOWN and name == config["namespace"]:
            yield at, item


@rule("warning", fix="Create the ConfigMap in the operator's namespace, or correct the name.", source=upstream())
def missing_config_map(config: Config) -> Problems:
    """Each ConfigMap that a setting names is in the stack, in the operator's namespace."""
    if config.neighbours is None:
        return
    for named in named_config_maps(config):
        made = (item for item in (*config.neighbours, *extra_objects(config)) if item["kind"] == "ConfigMap")
        by_name = [(inside(item, "metadata", "name"), item) for item in made]
        found_in = [inside(item, "metadata", "namespace") for name, item in by_name if name == named.name]
        namespace, harm = _namespace(config), "Pods that mount the ConfigMap cannot start."
        if found_in and (namespace is None or namespace in found_in or None in found_in):
            continue
        fix = did_you_mean(named.name, (name for name, _ in by_name if name and abs(len(name) - len(named.name)) < 3))
        if found_in:
            yield Problem(named.at, f"The stack makes this ConfigMap, but not in {namespace}. {harm}", severity="error")
        elif any(_own_namespace(config)):
            message = f"The stack makes the operator's namespace, but no ConfigMap `{named.name}` in it. {harm}"
            yield Problem(named.at, message, fix, "error")
        else:
            message = f"The stack has no ConfigMap `{named.name}`. Unless it is made elsewhere, pods cannot mount it."
            yield Problem(named.at, message, fix)


@rule("warning", fix="Give the pool those labels, or correct the selector.", source=docs("gpu-driver-configuration"))
def driver_selects_no_pool(config: Config) -> Problems:
    """In a stack with GPU node pools, each NVIDIADriver's selector fits one of them."""
    if config.neighbours is None:
        return
    for driver in drivers(config):
        selector = driver["nodeSelector"] if driver.is_object else None
        if selector and not any(may_select(selector, pool) for pool in config.fact("pools")):
            yield Problem(
                driver.at("nodeSelector"), "No GPU node pool has these labels, so this NVIDIADriver serves no node."
            )


@rule("warning", fix="Delete this RuntimeClass from the stack, and leave it to the operator.", source=upstream())
def runtime_class_declared_twice(config: Config) -> Problems:
    """The stack does not declare the RuntimeClass that the operator manages."""
    for at, item in neighbours(config, "RuntimeClass"):
        if config["policyKind"] == "ClusterPolicy" and inside(item, "metadata", "name") == runtime_class(config):
            action = "deletes it, as NRI is on" if config["cdi.nriPluginEnabled"] else "takes it over"
            yield Problem((*at, "metadata", "name"), f"The operator {action}, so the stack drifts for ever.")


def runtime_class(config: Config) -> str:
    return str(config["operator.runtimeClass"] or "nvidia")


@rule("warning", fix="Set the label to privileged, or remove it.", source=upstream("controllers/state_manager.go"))
def pod_security_labels_reset(config: Config) -> Problems:
    """With `psa.enabled`, the stack gives the operator's namespace no Pod Security level but privileged."""
    if not config.neighbours or not config["psa.enabled"]:
        return
    for at, item in _own_namespace(config):
        for mode in ("enforce", "audit", "warn"):
            path = ("metadata", "labels", f"pod-security.kubernetes.io/{mode}")
            if inside(item, *path) not in (None, "privileged"):
                yield Problem((*at, *path), "The operator resets this to privileged, so the stack drifts for ever.")


@rule("warning", fix="Switch injection off for the driver's pods.", source=docs("install-gpu-operator-service-mesh"))
def sidecar_injected_into_driver(config: Config) -> Problems:
    """No service mesh injects its proxy into the driver's pods through the operator's namespace."""
    for at, item in _own_namespace(config):
        for path in _INJECTION:
            if inside(item, "metadata", *path) == "enabled" and any(drivers(config)) and not _opts_out(config):
                message = "The driver's init container starts before the proxy, and cannot reach the API server."
                yield Problem((*at, "metadata", *path), message)


def _opts_out(config: Config) -> bool:
    on_pods = {**(config["daemonsets.annotations"] or {}), **(config["daemonsets.labels"] or {})}
    return on_pods.get("sidecar.istio.io/inject") == "false" or on_pods.get("linkerd.io/inject") == "disabled"
