"""What pods need before they can start: a namespace that admits them, a pull Secret, a quota."""

import base64
import json
from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.kubernetes.registries import split_host
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, get, merge, pick
from pulumi_gpu_operator.fleet.pools import largest_size
from pulumi_gpu_operator.gpu.render.labels import common_labels
from pulumi_gpu_operator.gpu.resolve.platform import platform_of

# NFD's worker runs on every node, and we are told only of those with GPUs.
_SPARE_PODS = 1000
_PODS_PER_GPU_NODE = 16


def namespace(config: Config) -> Tree:
    privileged = {f"pod-security.kubernetes.io/{mode}": "privileged" for mode in ("enforce", "audit", "warn")}
    return manifest("v1", "Namespace", config.values["namespace"], privileged)


def support_objects(config: Config) -> dict[str, Tree]:
    objects, platform = {}, platform_of(config)
    if platform and platform.quota and config.derived:
        objects["quota"] = _quota(config)
    if login := get(config.values, "mirror.login"):
        objects["pull-secret"] = _pull_secret(config, login)
    return objects


def network_support(config: Config) -> Iterator[Part]:
    """The same again for the Network Operator, where it has a namespace of its own."""
    name, gpu_namespace = get(config.values, "networkOperator.namespace"), config.values["namespace"]
    if name is None or name is gpu_namespace or (isinstance(name, str) and name == gpu_namespace):
        return
    if get(config.given, "manage.namespace") != "skip" and config["networkOperator.operator.enabled"]:
        yield Part("network", "namespace", {"namespace": merge(namespace(config), {"metadata": {"name": name}})})
    if objects := support_objects(config):
        moved = {key: merge(item, {"metadata": {"namespace": name}}) for key, item in objects.items()}
        yield Part("network", "support", moved)


def _quota(config: Config) -> Tree:
    nodes = sum(largest_size(pool) or 0 for pool in config.values.get("pools", []))
    critical = ["system-node-critical", "system-cluster-critical"]
    spec = {
        "hard": {"pods": str(_SPARE_PODS + _PODS_PER_GPU_NODE * nodes)},
        "scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": critical}]},
    }
    labels = common_labels(config)
    return manifest("v1", "ResourceQuota", "gpu-operator-quota", labels, config.values["namespace"], spec=spec)


def _pull_secret(config: Config, login: Tree) -> Tree:
    targets = pick(config.values["mirror"], ("registry", "sources", "images"))
    return manifest(
        "v1",
        "Secret",
        login["secretName"],
        common_labels(config),
        config.values["namespace"],
        type="kubernetes.io/dockerconfigjson",
        stringData={".dockerconfigjson": when_resolved(_docker_config, targets, login["username"], login["password"])},
    )


def _docker_config(mirror: Tree, username: str, password: str) -> str:
    targets = [mirror.get("registry"), *mirror.get("sources", {}).values(), *mirror.get("images", {}).values()]
    auth = base64.b64encode(f"{username}:{password}".encode()).decode()
    hosts = sorted({split_host(f"{target}/")[0] for target in targets if target})
    return json.dumps({"auths": {host: {"username": username, "password": password, "auth": auth} for host in hosts}})
