"""The controller's own objects."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.image import image_reference
from pulumi_gpu_operator.core.kubernetes.objects import binding, manifest, pull_secrets, role
from pulumi_gpu_operator.core.tree import Tree, pick, without_empty
from pulumi_gpu_operator.gpu import behaviours

from .labels import operator_labels

NAME = "gpu-operator"


def operator_objects(config: Config) -> dict[str, Tree]:
    namespace, labels = config.values["namespace"], operator_labels(config)
    objects = {"account": manifest("v1", "ServiceAccount", NAME, labels, namespace)}
    for kind, key in (("ClusterRole", "cluster-role"), ("Role", "role")):
        accounts = [NAME]
        if kind == "ClusterRole" and config.release.has(behaviours.CLUSTER_ROLE_LENT_TO_NFD):
            accounts.append("node-feature-discovery")
        objects[key] = role(kind, NAME, config.release.permissions[kind], labels, namespace)
        objects[f"{key}-binding"] = binding(objects[key], accounts, namespace)
    if config["operator.scc"]:
        objects["scc"] = _security_context_constraints(config)
    return {**objects, "deployment": _deployment(config)}


def _deployment(config: Config) -> Tree:
    operator = config.values["operator"]
    selector = {"app.kubernetes.io/component": NAME, "app": NAME}
    # Keeps a driver upgrade from draining the operator that runs it.
    labels = {**operator_labels(config), "nvidia.com/gpu-driver-upgrade-drain.skip": "true"}
    pod = {
        "serviceAccountName": NAME,
        "imagePullSecrets": pull_secrets(operator),
        "containers": [_container(config)],
        **pick(operator, ("priorityClassName", "nodeSelector", "affinity", "tolerations")),
    }
    if config.release.has(behaviours.OPERATOR_READS_OWN_OS):
        pod["volumes"] = [{"name": "host-os-release", "hostPath": {"path": "/etc/os-release"}}]
        mount = {"name": "host-os-release", "mountPath": "/host-etc/os-release", "readOnly": True}
        pod["containers"][0]["volumeMounts"] = [mount]
    metadata = without_empty({"labels": {**labels, **selector}, "annotations": operator.get("annotations")})
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": selector},
        "template": {"metadata": metadata, "spec": without_empty(pod)},
    }
    return manifest("apps/v1", "Deployment", NAME, labels, config.values["namespace"], spec=spec)


def _container(config: Config) -> Tree:
    operator = config.values["operator"]
    env: list[Tree] = [
        {"name": "WATCH_NAMESPACE", "value": ""},
        {"name": "OPERATOR_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}},
        {"name": "DRIVER_MANAGER_IMAGE", "value": image_reference(config["driver.manager"] or {})},
    ]
    if config.release.has(behaviours.VALIDATOR_IMAGE_VARIABLE):
        env.append({"name": "VALIDATOR_IMAGE", "value": image_reference(config["validator"])})
    return without_empty(
        {
            "name": NAME,
            "image": image_reference(operator),
            "command": [NAME],
            "args": ["--leader-elect", *_logging_flags(operator.get("logging", {}))],
            "env": env + operator.get("env", []),
            "ports": [{"name": "metrics", "containerPort": 8080}],
            "livenessProbe": _probe("/healthz", delay=15, period=20),
            "readinessProbe": _probe("/readyz", delay=5, period=10),
            **pick(operator, ("imagePullPolicy", "resources")),
        }
    )


def _logging_flags(logging: Tree) -> list[str]:
    if logging.get("develMode"):
        return ["--zap-devel"]
    flags = {"--zap-time-encoding": logging.get("timeEncoding"), "--zap-log-level": logging.get("level")}
    return [f"{flag}={value}" for flag, value in flags.items() if value]


def _probe(path: str, delay: int, period: int) -> Tree:
    return {"httpGet": {"path": path, "port": 8081}, "initialDelaySeconds": delay, "periodSeconds": period}


def _security_context_constraints(config: Config) -> Tree:
    host_access = ("DirVolumePlugin", "IPC", "Network", "PID", "Ports")
    return manifest(
        "security.openshift.io/v1",
        "SecurityContextConstraints",
        "restricted-readonly",
        operator_labels(config),
        **{f"allowHost{what}": False for what in host_access},
        allowPrivilegeEscalation=True,
        allowPrivilegedContainer=False,
        allowedCapabilities=[],
        defaultAddCapabilities=[],
        requiredDropCapabilities=["KILL", "MKNOD", "SETUID", "SETGID"],
        readOnlyRootFilesystem=True,
        priority=0,
        runAsUser={"type": "MustRunAsRange"},
        fsGroup={"type": "MustRunAs"},
        seLinuxContext={"type": "MustRunAs"},
        supplementalGroups={"type": "RunAsAny"},
        groups=["system:authenticated"],
        users=[
            when_resolved(lambda namespace: f"system:serviceaccount:{namespace}:{NAME}", config.values["namespace"])
        ],
        volumes=["configMap", "downwardAPI", "emptyDir", "persistentVolumeClaim", "projected", "secret"],
    )
