"""The Kubernetes objects of a test."""

from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.kubernetes.image import image_reference
from pulumi_gpu_operator.core.kubernetes.objects import manifest, pull_secrets
from pulumi_gpu_operator.core.tree import Tree, digest, map_scalars, without_empty
from pulumi_gpu_operator.gpu.predict.runtime_class import runtime_class

from . import scripts
from .images import CUDA_IMAGE, DCGM_IMAGE, EFA_IMAGE, NCCL_IMAGE
from .marks import NODES_ANNOTATION, PRIORITY_CLASS, RUN_LABEL
from .plan import Trial

JOB_LABEL = "gpuop/verify-job"

_LOWEST_PRIORITY = -(2**31)
_START_SECONDS = 900
_RUN_SECONDS = {"cuda": 300, "nccl": 600, "nccl-fabric": 1200}
_DCGM_SECONDS = {1: 300, 2: 900, 3: 3600, 4: 10800}
# How long the cluster leaves a Job to a runner that may be slow, before it takes the runner for dead.
_SPARE_SECONDS = 600


class Limits(NamedTuple):
    """In seconds."""

    to_start: int
    to_run: int


def time_limits(config: Config, trial: Trial) -> Limits:
    usual = _DCGM_SECONDS[trial.level] if trial.kind == "dcgm" else _RUN_SECONDS[trial.kind]
    return Limits(config["verify.startTimeoutSeconds"] or _START_SECONDS, config["verify.timeoutSeconds"] or usual)


def priority_class() -> Tree:
    """Without a class of its own, a pod would get the cluster's default, which may preempt."""
    description = "GPU acceptance tests, which give way to every other pod."
    body = {"value": _LOWEST_PRIORITY, "preemptionPolicy": "Never", "description": description}
    return manifest("scheduling.k8s.io/v1", "PriorityClass", PRIORITY_CLASS, {}, None, **body)


def job_name(trial: Trial, run: str) -> str:
    return f"gpuop-verify-{trial.kind}-{digest([run, list(trial.nodes), trial.resource])}"


def trial_objects(config: Config, trial: Trial, run: str) -> list[Tree]:
    """The Job first. Whoever creates the others makes it their owner."""
    name, namespace = job_name(trial, run), config["namespace"]
    labels = {RUN_LABEL: run, JOB_LABEL: name}
    pod = _pod(config, trial, name)
    spec: Tree = {
        "backoffLimit": 0,
        "activeDeadlineSeconds": sum(time_limits(config, trial)) + _SPARE_SECONDS,
        "ttlSecondsAfterFinished": _SPARE_SECONDS,
        # A mesh's sidecar would keep the pod from ending.
        "template": {"metadata": {"labels": {**labels, "sidecar.istio.io/inject": "false"}}, "spec": pod},
    }
    job = manifest("batch/v1", "Job", name, labels, namespace, spec=spec)
    job["metadata"]["annotations"] = {NODES_ANNOTATION: ",".join(trial.nodes)}
    if trial.kind != "nccl-fabric":
        return [job]
    spec |= {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {JOB_LABEL: name}}}
    pod["affinity"]["podAntiAffinity"] = {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}
    pod["subdomain"] = name
    headless = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {JOB_LABEL: name}}
    return [job, manifest("v1", "Service", name, labels, namespace, spec=headless)]


def _pod(config: Config, trial: Trial, name: str) -> Tree:
    image = config[_image_section(trial)]
    container = _container(config, trial, name, image)
    # With `nodeName` the pod would pass the scheduler by, and could take a GPU that it has promised to a job.
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]} for node in trial.nodes]
    pod = {
        "restartPolicy": "Never",
        "priorityClassName": PRIORITY_CLASS,
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "runtimeClassName": runtime_class(config),
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}},
        "tolerations": trial.pool.tolerations,
        "imagePullSecrets": pull_secrets(image),
        "containers": [container],
    }
    if trial.kind.startswith("nccl"):
        pod["volumes"] = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
        container["volumeMounts"] = [{"name": "shm", "mountPath": "/dev/shm"}]
    # An encrypted value must stop the run, and not reach the cluster as a placeholder.
    return dict(map_scalars(without_empty(pod), known))


def _image_section(trial: Trial) -> str:
    if trial.kind == "cuda":
        return CUDA_IMAGE
    if trial.kind == "dcgm":
        return DCGM_IMAGE
    return EFA_IMAGE if trial.pool.fabric.get("type") == "efa" else NCCL_IMAGE


def _container(config: Config, trial: Trial, name: str, image: Tree) -> Tree:
    variables = _variables(config, trial)
    security: Tree = {"allowPrivilegeEscalation": False}
    match trial.kind:
        case "cuda":
            script = scripts.cuda(trial.devices)
        case "dcgm":
            script, security = scripts.dcgm(trial.level), _as_root_with("SYS_ADMIN")
        case "nccl":
            script = scripts.nccl_within_node(trial.devices)
        case "nccl-fabric":
            script = scripts.nccl_across_nodes(name, trial.devices, variables)
            # RDMA pins memory, and sshd needs the other two, which CRI-O does not grant by itself.
            security = _as_root_with("IPC_LOCK", "SYS_CHROOT", "AUDIT_WRITE")
    limits = {trial.resource: trial.devices, **trial.nics}
    return without_empty(
        {
            "name": "test",
            "image": image_reference(image),
            "imagePullPolicy": image.get("imagePullPolicy"),
            "command": ["sh", "-c", script],
            "env": [{"name": key, "value": value} for key, value in variables.items()],
            "resources": {"limits": {resource: str(count) for resource, count in limits.items()}},
            "securityContext": security,
        }
    )


def _variables(config: Config, trial: Trial) -> dict[str, str]:
    if not trial.kind.startswith("nccl"):
        return {}
    variables = {"NCCL_DEBUG": "WARN"}
    if trial.kind == "nccl-fabric":
        # On two nodes the other algorithms send so little over the network that they would hide a slow one.
        variables |= {"NCCL_ALGO": "RING", "NCCL_SOCKET_IFNAME": "eth0"}
    return variables | dict(config["verify.nccl.env"] or {})


def _as_root_with(*capabilities: str) -> Tree:
    return {"runAsUser": 0, "capabilities": {"add": list(capabilities)}}
