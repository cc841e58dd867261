"""The Deployments and DaemonSets of Node Feature Discovery: one shape for all four daemons."""

from typing import Any

from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.image import image_reference
from pulumi_gpu_operator.core.kubernetes.objects import pull_secrets
from pulumi_gpu_operator.core.tree import Tree, copied, is_empty, merge, pick, without_empty
from pulumi_gpu_operator.nfd import behaviours

from .daemon import Daemon, setting

GRPC_PORT = 8080
_ETC = "/etc/kubernetes/node-feature-discovery"
_SOCKET = "/host-var/lib/kubelet-podresources/kubelet.sock"
_OWN_FIELDS = {
    "worker": {"POD_NAME": "metadata.name", "POD_UID": "metadata.uid"},
    "topologyUpdater": {"NODE_ADDRESS": "status.hostIP"},
}
_HOST_PATHS = ("boot", "etc/os-release", "sys", "usr/lib", "lib", "proc/swaps")
# The chart has no setting for these.
_GC_SECURITY = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "readOnlyRootFilesystem": True,
    "runAsNonRoot": True,
}
_PROBES_OF_24_6 = {
    "livenessProbe": {"initialDelaySeconds": 10, "periodSeconds": 10},
    "readinessProbe": {"initialDelaySeconds": 5, "periodSeconds": 10, "failureThreshold": 10},
}


def workload(daemon: Daemon) -> Tree:
    values = daemon.values
    kind = "Deployment" if daemon.key in ("master", "gc") else "DaemonSet"
    annotations = values.get("annotations", {})
    if daemon.config_file and daemon.nfd.release.has(behaviours.CONFIG_CHECKSUM):
        annotations = {"checksum/config": daemon.checksum(), **annotations}
    metadata = without_empty({"labels": {**values.get("labels", {}), **daemon.selector}, "annotations": annotations})
    spec = {
        "replicas": values.get("replicaCount"),
        **pick(values, ("revisionHistoryLimit", "updateStrategy")),
        "selector": {"matchLabels": daemon.selector},
        "template": {"metadata": metadata, "spec": _pod(daemon)},
    }
    own = without_empty({"annotations": values.get(f"{kind.lower()}Annotations")})
    return merge(daemon.manifest("apps/v1", kind, spec=without_empty(spec)), {"metadata": own})


def _pod(daemon: Daemon) -> Tree:
    values, nfd, is_master = daemon.values, daemon.nfd.values, daemon.key == "master"
    volumes, mounts = _storage(daemon)
    own_fields = {"NODE_NAME": "spec.nodeName", **_OWN_FIELDS.get(daemon.key, {})}
    env = [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in own_fields.items()]
    container = {
        "name": daemon.role,
        "image": image_reference(nfd),
        "imagePullPolicy": nfd.get("imagePullPolicy"),
        "command": [f"nfd-{daemon.role}"],
        "args": _arguments(daemon) + values.get("extraArgs", []),
        "env": env + values.get("extraEnvs", []),
        "ports": [{"name": name, "containerPort": port} for name, port in _ports(daemon).items()],
        **_probes(daemon),
        "resources": values.get("resources"),
        "securityContext": copied(_GC_SECURITY) if daemon.key == "gc" else values.get("securityContext"),
        "volumeMounts": mounts,
    }
    fixed_dns = (
        "ClusterFirstWithHostNet" if daemon.nfd.release.has(behaviours.FIXED_DNS_POLICY) and not is_master else None
    )
    pod = {
        "serviceAccountName": daemon.account,
        "priorityClassName": setting(values, "priorityClassName", nfd.get("priorityClassName")),
        "imagePullSecrets": pull_secrets(nfd),
        "dnsPolicy": values.get("dnsPolicy", fixed_dns),
        "enableServiceLinks": False if is_master else None,
        "securityContext": values.get("podSecurityContext"),
        "containers": [without_empty(container)],
        "volumes": volumes,
        **pick(values, ("hostNetwork", "hostUsers", "nodeSelector", "affinity", "tolerations")),
    }
    return without_empty(pod)


def _ports(daemon: Daemon) -> dict[str, int]:
    values, release = daemon.values, daemon.nfd.release
    if release.has(behaviours.ONE_HTTP_PORT):
        return {"http": values.get("port", 8080)}
    grpc = GRPC_PORT if daemon.key == "master" and release.has(behaviours.GRPC) else None
    return without_empty({"grpc": grpc, "metrics": values.get("metricsPort", 8081), "health": values.get("healthPort")})


def _probes(daemon: Daemon) -> Tree:
    values, release = daemon.values, daemon.nfd.release
    if release.has(behaviours.ONE_HTTP_PORT):
        check: Tree = {"httpGet": {"path": "/healthz", "port": "http"}}
    elif daemon.key == "gc":
        return {}
    else:
        check = {"grpc": {"port": values.get("healthPort", 8082)}}
    names = ["livenessProbe", "readinessProbe"]
    if daemon.key == "master" and release.has(behaviours.FULL_PROBES):
        names.append("startupProbe")
    timings = _PROBES_OF_24_6 if release.has(behaviours.FIXED_PROBE_TIMINGS) else values
    return {
        name: merge(check, timings.get(name, {}))
        for name in names
        if name in timings or release.has(behaviours.FULL_PROBES)
    }


def _arguments(daemon: Daemon) -> list[Any]:
    ports = _ports(daemon)
    serving = _flags({"port": ports.get("http"), "metrics": ports.get("metrics"), "grpc-health": ports.get("health")})
    if daemon.key == "master":
        return _flags(_master_flags(daemon)) + _feature_gates(daemon) + serving
    if daemon.key == "worker":
        return _worker_arguments(daemon) + serving
    if daemon.key == "topologyUpdater":
        return _topology_arguments(daemon) + serving
    interval = _flags({"gc-interval": daemon.values.get("interval")})
    # The chart declares gc's port but does not pass it on, so any other than the default would fail the probes.
    has_default_port = ports in ({"http": 8080}, {"metrics": 8081})
    return interval if has_default_port else interval + serving


def _feature_gates(daemon: Daemon) -> list[str]:
    gates = daemon.nfd.values.get("featureGates", {})
    return [f"-feature-gates={name}={str(is_on).lower()}" for name, is_on in sorted(gates.items())]


def _worker_arguments(daemon: Daemon) -> list[str]:
    nfd = daemon.nfd
    arguments = [f"-server={nfd.name}-master:{GRPC_PORT}"] if nfd.over_grpc else []
    arguments += _feature_gates(daemon)
    # The Network Operator's chart brings an earlier NFD, which it starts without this flag.
    tag = nfd.values.get("version")
    is_earlier_build = isinstance(tag, str) and tag.startswith("network-operator-")
    if nfd.release.has(behaviours.OWNER_REFS_FLAG) and not is_earlier_build:
        arguments.append(f"-owner-refs={','.join(daemon.values.get('ownerRefs', []))}")
    return arguments


def _topology_arguments(daemon: Daemon) -> list[Any]:
    values = daemon.values
    flags = {
        "podresources-socket": _SOCKET,
        "sleep-interval": setting(values, "updateInterval", "3s"),
        "watch-namespace": setting(values, "watchNamespace", "*"),
        "pods-fingerprint": None if values.get("podSetFingerprint") else "false",
        "kubelet-config-uri": None if is_empty(values.get("kubeletConfigPath")) else "file:///host-var/kubelet-config",
    }
    arguments = _flags(flags)
    if is_empty(values.get("kubeletStateDir")):
        arguments.append("-kubelet-state-dir=")
    return arguments


def _master_flags(daemon: Daemon) -> Tree:
    values, nfd = daemon.values, daemon.nfd
    always_elects = nfd.release.has(behaviours.ALWAYS_ELECTS_LEADER)
    return {
        "instance": values.get("instance"),
        "port": GRPC_PORT if nfd.over_grpc else None,
        "enable-leader-election": always_elects or (values.get("replicaCount", 1) > 1 and not nfd.over_grpc),
        "extra-label-ns": when_resolved(",".join, values.get("extraLabelNs", [])),
        "deny-label-ns": when_resolved(",".join, values.get("denyLabelNs", [])),
        "enable-taints": values.get("enableTaints"),
        "crd-controller": str(not values.get("instance")).lower() if nfd.release.has(behaviours.GRPC) else None,
        "resync-period": values.get("resyncPeriod"),
        "nfd-api-parallelism": values.get("nfdApiParallelism") or None,
    }


def _flags(flags: Tree) -> list[Any]:
    return [
        f"-{name}" if value is True else when_resolved("-{}={}".format, name, value)
        for name, value in without_empty(flags).items()
        if value is not False
    ]


def _storage(daemon: Daemon) -> tuple[list[Tree], list[Tree]]:
    """The pod's volumes, and its container's mounts."""
    volumes: list[Tree] = []
    mounts: list[Tree] = []
    for name, source, target, read_only in _host_mounts(daemon):
        if not is_empty(source):
            volumes.append({"name": name, "hostPath": {"path": source}})
            mounts.append(without_empty({"name": name, "mountPath": target, "readOnly": read_only or None}))
    # The order of both lists is the chart's, since another order would restart the pods.
    if daemon.key == "topologyUpdater":
        volumes.sort(key=lambda volume: volume["name"] != "host-sys")
    if file := daemon.config_file:
        name, items = f"nfd-{daemon.role}-conf", [{"key": file, "path": file}]
        volumes.append({"name": name, "configMap": {"name": f"{daemon.name}-conf", "items": items}})
        mounts.append({"name": name, "mountPath": _ETC, "readOnly": True})
    return volumes, mounts


def _host_mounts(daemon: Daemon) -> list[tuple[str, Any, str, bool]]:
    """The name, the path on the node, the path in the container, and whether it is read-only."""
    values = daemon.values
    if daemon.key == "worker":
        return _worker_mounts(daemon)
    if daemon.key == "topologyUpdater":
        socket = setting(values, "kubeletPodResourcesSockPath", "/var/lib/kubelet/pod-resources/kubelet.sock")
        return [
            ("kubelet-config", values.get("kubeletConfigPath"), "/host-var/kubelet-config", False),
            ("kubelet-podresources-sock", socket, _SOCKET, False),
            ("host-sys", "/sys", "/host-sys", False),
            ("kubelet-state-files", values.get("kubeletStateDir"), "/host-var/lib/kubelet", True),
        ]
    return []


def _worker_mounts(daemon: Daemon) -> list[tuple[str, Any, str, bool]]:
    paths = [*_HOST_PATHS, "usr/src"] if daemon.values.get("mountUsrSrc") else _HOST_PATHS
    mounts = []
    for path in paths:
        name = "host-" + path.removeprefix("etc/").replace("/", "-")
        mounts.append((name, f"/{path}", f"/host-{path}", True))
    hooks = ["source", "features"] if daemon.nfd.release.has(behaviours.SOURCE_HOOKS) else ["features"]
    for hook in hooks:
        folder = f"{_ETC}/{hook}.d/"
        mounts.append((f"{hook}-d", folder, folder, True))
    return mounts
