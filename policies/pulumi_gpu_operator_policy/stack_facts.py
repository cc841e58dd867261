"""What the rest of a stack says about an install's cluster."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.comparison import value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get, put
from pulumi_gpu_operator.fleet.pools import selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.gpu.rules.neighbours import POD_SECURITY, named_config_maps, runs

from .clusters import Cluster
from .installs import Install, is_addon
from .node_pools import pool_of
from .resource import OURS, Resource

# Each of `cluster.installed`, with its Helm charts, the program in its pods, and its OKE add-on.
_SOFTWARE = {
    "nfd": ("node-feature-discovery", "nfd-master", "NodeFeatureDiscovery"),
    "devicePlugin": ("nvidia-device-plugin", "nvidia-device-plugin|k8s-device-plugin", "NvidiaGpuPlugin"),
    "prometheusOperator": ("kube-prometheus-stack|prometheus-operator-crds", "prometheus-operator", None),
    "certManager": ("cert-manager", "cert-manager-controller", "CertManager"),
    "maintenanceOperator": ("maintenance-operator(-chart)?", "maintenance-operator", None),
}
# What a chart installs by a switch: the sections whose `enabled` decides, in order, and the default.
_SWITCHED = {
    ("gpu-operator", "nfd"): (("nfd",), True),
    ("network-operator", "nfd"): (("nfd",), True),
    ("nvidia-device-plugin", "nfd"): (("nfd", "gfd"), False),
    ("nvidia-device-plugin", "devicePlugin"): (("devicePlugin",), True),
}


def with_stack_facts(install: Install, cluster: Cluster, objects: list[Source]) -> Config:
    """The install's configuration with the facts that other resources give. Its reading learns where each is from."""
    config = replace(install.config, given=copied(install.config.given), values=copied(install.config.values))
    for key in ("cluster", "cluster.installed"):
        put(config.values, key, get(config.values, key, {}))
    if not cluster.is_whole:
        return replace(config, unknown=config.unknown | set(_facts_still_to_come(config)))

    for key in _SOFTWARE:
        if any(providers_of(key, install, cluster, objects)):
            put(config.values, ("cluster", "installed", key), True)
    for source in objects:
        _note_object(config, source)
    if install.root.type.startswith(OURS):
        _add_config_maps(config, install, objects)
    unknown = {path for resource in cluster.resources for path in _add_pool(config, install, resource)}
    install.reading.sources |= {("neighbours", index): [source] for index, source in enumerate(objects)}
    return replace(config, unknown=config.unknown | unknown, neighbours=tuple(source.tree for source in objects))


def _facts_still_to_come(config: Config) -> Iterator[Path]:
    """What a later resource could supply. Rules that need it wait for the whole stack."""
    yield from (("cluster", "installed", key) for key in _SOFTWARE)
    yield from (("cluster", "podSecurity"), ("extraObjects",))
    if not config.values.get("pools"):
        yield ("pools",)
    if config.origin == "manifest" and not config.values.get("nvidiaDrivers"):
        yield ("nvidiaDrivers",)
    if config.origin == "manifest" and "networkOperator" in config.values:
        yield ("networkOperator", "operator", "ofedDriver")
    if config.origin == "addon":
        yield from (("nfd", "enabled"), ("okeAddons", "certManager"))


def providers_of(key: str, install: Install, cluster: Cluster, objects: list[Source]) -> Iterator[str]:
    """The URNs of the resources, apart from the install's own, that put one of `cluster.installed` there."""
    charts, program, addon = _SOFTWARE[key]
    for resource in cluster.resources:
        if resource.urn == install.root.urn:
            continue
        if resource.kind == "Release":
            chart = re.sub(r".*/|-v?\d.*\.tgz", "", (resource.source.text("chart") or "").rstrip("/"))
            switch = _SWITCHED.get((chart, key))
            provides = _is_on(resource, *switch) if switch else re.fullmatch(charts, chart)
            if provides:
                yield resource.urn
        elif is_addon(resource) and install.config.origin != "addon" and resource.source.text("addonName") == addon:
            yield resource.urn
    for source in objects:
        if cluster.owners.get(source.file or "") != install.root.urn and runs(source.tree, program):
            yield source.file or ""


def _is_on(release: Resource, sections: tuple[str, ...], default: bool) -> bool:
    """Whether a Helm release has that part switched on. False where the switch is not known."""
    switches = (value_at(release.properties, ("values", section, "enabled")) for section in sections)
    return next((switch for switch in switches if switch is not None), default) is True


def _note_object(config: Config, source: Source) -> None:
    namespace = config.values.get("namespace")
    if not isinstance(namespace, str):
        return
    match source.text("kind"):
        case "Namespace" if source.text("metadata.name") == namespace:
            if (level := source.at(("metadata", "labels", POD_SECURITY)).tree) is not None:
                put(config.values, "cluster.podSecurity", level)
        case "ResourceQuota" if source.text("metadata.namespace") in (None, namespace):
            config.values.setdefault("extraObjects", []).append(source.tree)


def _add_config_maps(config: Config, install: Install, objects: list[Source]) -> None:
    """Adds the content of the stack's ConfigMaps that a component only names, which its summary lacks."""
    found = {
        s.text("metadata.name"): s
        for s in objects
        if s.text("kind") == "ConfigMap" and _is_in_operator_namespace(config, s)
    }
    try:
        for named in named_config_maps(config):
            if named.name not in found:
                continue
            data = found[named.name].at("data")
            if data.tree is not None:
                put(config.values, named.data, data.tree)
                install.reading.sources[named.data] = [data]
    except NotKnown:
        # `missing-config-map` meets the same value, and says so.
        return


def _is_in_operator_namespace(config: Config, source: Source) -> bool:
    return source.text("metadata.namespace") in (None, config.values.get("namespace"))


def _add_pool(config: Config, install: Install, resource: Resource) -> Iterator[Path]:
    """Adds a node pool, to a declared pool if it is one of those, and yields the paths of what is not known of it."""
    if (found := pool_of(resource)) is None:
        return
    pools = config.values.setdefault("pools", [])
    known = {key: value for key, value in found.items() if value is not UNKNOWN}
    index = next((i for i, pool in enumerate(pools) if _is_same_pool(pool, known)), len(pools))
    if index == len(pools):
        pools.append({"labels": {}, "taints": [], **known})
        install.reading.sources["pools", index] = [Source(None, resource.urn)]
    else:
        pool = pools[index]
        taints = list(dict.fromkeys([*pool["taints"], *known.get("taints", [])]))
        pools[index] = {**known, **pool, "labels": {**known.get("labels", {}), **pool["labels"]}, "taints": taints}
        if "cloud" in pool:
            return
    yield from (("pools", index, key) for key in found if key not in known)


def _is_same_pool(declared: ResolvedPool, found: Tree) -> bool:
    if declared["name"] == found["name"] or ("cloud" in declared and found["name"].endswith(f"-{declared['name']}")):
        return True
    labels = found.get("labels", {})
    return all(isinstance(value, str) and labels.get(key) == value for key, value in selector_of(declared).items())
