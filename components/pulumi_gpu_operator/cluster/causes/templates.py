"""Whether a live DaemonSet is the one that its custom resource calls for."""

import re
from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.cluster.live_objects import LiveObject, LiveWorkload
from pulumi_gpu_operator.cluster.report import ONE_MINUTE, TEN_SECONDS, Cause
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.tree import Tree, dotted, get, scalars_in
from pulumi_gpu_operator.core.wording import first_few
from pulumi_gpu_operator.gpu.predict.operands import Workload

# The operator writes its own value over the user's, in some release. Source: controllers/object_controls.go.
_OVERWRITTEN = re.compile(
    r"(CONTAINERD|CRIO|DOCKER|RUNTIME|NVIDIA|CDI|VALIDATOR|DEFAULT|MIG|GDS|MOFED|MPS|KATA|OPEN|OPENSHIFT)(_.*)?"
    r"|DEVICE_LIST_STRATEGY|DCGM_(REMOTE_HOSTENGINE_INFO|EXPORTER_COLLECTORS)|CONFIG_FILE|ROOT|HOST_ROOT"
    r"|GPU_DIRECT_RDMA_ENABLED|USE_HOST_MOFED|KERNEL_MODULE_TYPE|(DRIVER|CONTAINER_DRIVER)_(INSTALL_DIR|ROOT).*"
)
_RESERVED_LABELS = ("app", "app.kubernetes.io/", "nvidia.com/")


def template_causes(workload: Workload, live: LiveWorkload, owner: LiveObject, acted_on: bool) -> Iterator[Cause]:
    """`acted_on` says that the operator has acted on the owner's latest spec."""
    editors = _editors(live)
    wrong = next(_wrong_images(workload, live, owner), "")
    rewritten = acted_on or live.written_at("spec") > owner.written_at("spec")
    if editors:
        message = f"DaemonSet {live.name} was edited by {first_few(editors)}, and the operator does not undo that."
        fix = (
            f"`kubectl -n {live.namespace} annotate daemonset {live.name} nvidia.com/last-applied-hash=none"
            " --overwrite` has it written anew, which restarts its pods."
        )
        yield Cause("hand-edit", message, fix, detail=wrong, blocks=bool(wrong), give_up_after=TEN_SECONDS)
    elif wrong:
        message = f"DaemonSet {live.name} does not have the configured image."
        yield Cause("wrong-image", message, detail=wrong, give_up_after=ONE_MINUTE if acted_on else None)
    elif not rewritten and (paths := [f"`{dotted(workload.locate(path))}`" for path in _unapplied(workload, live)]):
        message = f"The operator has not yet put {first_few(paths)} into DaemonSet {live.name}."
        yield Cause("change-not-applied", message, "If that lasts, look for a panic in the operator's log.")
    references = {image.reference for image in workload.images.values()}
    if any(image.reference not in references for image in workload.alternatives):
        message = f"The GPU nodes run several operating systems, and {live.name} has one image for all of them."
        fix = "Declare a pool for each, or set `driver.useNvidiaDriverCRD`."
        yield Cause("mixed-os", message, fix, blocks=False)


def _wrong_images(workload: Workload, live: LiveWorkload, owner: LiveObject) -> Iterator[str]:
    running = {container["name"]: container.get("image", "") for container in live.containers}
    for container, image in workload.images.items():
        # An image that the resource leaves out comes from the operator's environment, which OLM fills.
        if not get(owner.spec, (*image.path[len(workload.spec) :], "image")):
            continue
        found = [running[container]] if container in running else list(running.values())
        if not any(workload.accepts(container, reference) for reference in found):
            yield f"It has {found[-1]} in place of {image.reference}."


def _editors(live: LiveWorkload) -> list[str]:
    """The field managers, other than the operator, that own a part of the pod template's spec."""
    entries = get(live.manifest, "metadata.managedFields", [])
    operator = {entry["manager"] for entry in entries if get(entry, "fieldsV1.f:metadata.f:ownerReferences")}
    writers = {entry["manager"] for entry in entries if get(entry, "fieldsV1.f:spec.f:template.f:spec")}
    return sorted(writers - operator)


def _unapplied(workload: Workload, live: LiveWorkload) -> Iterator[str]:
    """The settings that the operator copies into the pod unchanged, and that the pod does not have."""
    for path in workload.template.inputs:
        value = workload.template.setting(path)
        if value is not None and not _pod_has(live, path, value):
            yield path


def _pod_has(live: LiveWorkload, path: str, value: Any) -> bool:
    metadata, containers = get(live.manifest, "spec.template.metadata", {}), live.containers
    match path.rpartition(".")[2]:
        case "env":
            variables = [variable for container in containers for variable in container.get("env", [])]
            wanted = {variable["name"]: variable.get("value", "") for variable in value}
            return all(_has_variable(variables, name, text) for name, text in wanted.items())
        case "args":
            # An NVIDIADriver's come after the built-in one.
            return any(container.get("args", [])[-len(value) :] == value for container in containers)
        case "resources":
            return any(_amounts(value).items() <= _amounts(c.get("resources", {})).items() for c in containers)
        case "labels" | "annotations" as key:
            own = {name: text for name, text in value.items() if not name.startswith(_RESERVED_LABELS)}
            return bool(own.items() <= metadata.get(key, {}).items())
        case "tolerations":
            return {t.get("key", "") for t in value} <= {t.get("key", "") for t in live.tolerations}
        case _:
            return True


def _has_variable(variables: list[Tree], name: str, value: str) -> bool:
    values = [variable.get("value", "") for variable in variables if variable["name"] == name]
    return bool(values) if _OVERWRITTEN.fullmatch(name) else value in values


def _amounts(resources: Tree) -> dict[object, float]:
    return {path: round(quantity(amount), 3) for path, amount in scalars_in(resources) if path[0] != "claims"}
