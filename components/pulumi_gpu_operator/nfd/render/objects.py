"""Node Feature Discovery's objects."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.objects import binding, manifest, role
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, get, merge, without_empty
from pulumi_gpu_operator.nfd import behaviours

from .daemon import Daemon, Install
from .pods import GRPC_PORT, workload


def nfd_parts(config: Config) -> list[Part]:
    return [Part("nfd", "nfd", nfd_objects(config))] if config["nfd.enabled"] else []


def nfd_objects(config: Config) -> dict[str, Tree]:
    """By purpose, with all that a daemon needs ahead of any daemon."""
    nfd = Install.of(config)
    daemons = nfd.daemons()
    objects = _accounts(daemons)
    if get(nfd.values, "topologyUpdater.enable") and get(nfd.values, "topologyUpdater.createCRDs"):
        from .crds import topology_crd

        objects["topology-crd"] = topology_crd()
    objects |= {f"{daemon.role}-{purpose}": item for daemon in daemons for purpose, item in _support(daemon)}
    objects |= {daemon.role: workload(daemon) for daemon in daemons}
    if get(nfd.values, "prometheus.enable"):
        objects["pod-monitor"] = _pod_monitor(nfd, config)
    return objects


def _accounts(daemons: list[Daemon]) -> dict[str, Tree]:
    accounts: dict[str, Tree] = {}
    for daemon in daemons:
        if get(daemon.values, "serviceAccount.create"):
            # Daemons that create the same account share it, where the chart would render it twice.
            same = (key for key, account in accounts.items() if account["metadata"]["name"] == daemon.account)
            key = next(same, f"{daemon.role}-account")
            account = manifest("v1", "ServiceAccount", daemon.account, daemon.nfd.labels, daemon.nfd.namespace)
            annotations = without_empty({"annotations": get(daemon.values, "serviceAccount.annotations")})
            accounts[key] = merge(accounts.get(key, account), {"metadata": annotations})
    return accounts


def _support(daemon: Daemon) -> Iterator[tuple[str, Tree]]:
    nfd, values = daemon.nfd, daemon.values
    if get(values, "rbac.create"):
        roles = {"Role" if daemon.key == "worker" else "ClusterRole": nfd.release.permissions[f"nfd.{daemon.key}"]}
        if "node" in values.get("ownerRefs", []):
            roles["ClusterRole"] = {"/nodes": "get"}
        for kind, permissions in roles.items():
            purpose = "role" if kind == "Role" else "cluster-role"
            granted = role(kind, daemon.rbac_name, permissions, nfd.labels, nfd.namespace)
            yield purpose, granted
            yield f"{purpose}-binding", binding(granted, [daemon.account], nfd.namespace)
    if daemon.config_file:
        data = {daemon.config_file: daemon.config_text()}
        yield "config", manifest("v1", "ConfigMap", f"{daemon.name}-conf", nfd.labels, nfd.namespace, data=data)
    if get(values, "podDisruptionBudget.enable"):
        spec = merge(values["podDisruptionBudget"], {"enable": None, "selector": {"matchLabels": daemon.selector}})
        if "maxUnavailable" in spec:
            # Kubernetes takes only one of the two, and the other is a default.
            spec.pop("minAvailable", None)
        yield "budget", manifest("policy/v1", "PodDisruptionBudget", daemon.name, nfd.labels, nfd.namespace, spec=spec)
    if daemon.key == "master" and nfd.over_grpc:
        port = {"name": "grpc", "port": GRPC_PORT, "targetPort": "grpc", "protocol": "TCP"}
        spec = {"type": "ClusterIP", "selector": daemon.selector, "ports": [port]}
        yield "service", daemon.manifest("v1", "Service", spec=spec)


def _pod_monitor(nfd: Install, config: Config) -> Tree:
    settings = nfd.values["prometheus"]
    endpoint = {
        "port": "http" if nfd.release.has(behaviours.ONE_HTTP_PORT) else "metrics",
        "scheme": "http",
        "path": "/metrics",
        "interval": settings.get("scrapeInterval"),
        "honorLabels": True,
    }
    matches = [{"key": key, "operator": "In", "values": [value]} for key, value in sorted(nfd.selector.items())]
    spec = {
        "podMetricsEndpoints": [without_empty(endpoint)],
        "namespaceSelector": {"matchNames": [nfd.namespace]},
        "selector": {"matchExpressions": matches},
    }
    labels = {**nfd.selector, **settings.get("labels", {})}
    return manifest("monitoring.coreos.com/v1", "PodMonitor", nfd.name, labels, config.values["namespace"], spec=spec)
