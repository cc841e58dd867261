"""The installs among Kubernetes objects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module

from pulumi_gpu_operator.formats.read.source import Source

from .install import Context, Install, mentions

READERS_BY_KIND = {
    "HelmRelease": "flux",
    "Application": "argo",
    "ApplicationSet": "argo_set",
    "HelmChart": "k3s",
    "HelmChartConfig": "k3s",
}
NETWORK_KINDS = {
    **dict.fromkeys(
        ("NicClusterPolicy", "NicNodePolicy", "MacvlanNetwork", "IPoIBNetwork", "HostDeviceNetwork"),
        "mellanox.com/v1alpha1",
    ),
    **dict.fromkeys(("IPPool", "CIDRPool"), "nv-ipam.nvidia.com/v1alpha1"),
    **dict.fromkeys(
        ("SriovNetworkNodePolicy", "SriovNetworkPoolConfig", "SriovNetwork", "SriovIBNetwork"),
        "sriovnetwork.openshift.io/v1",
    ),
}
"""The custom resources that the Network Operator's settings hold, with their API versions."""
# The kinds that configure each chart's operator without Helm.
_OWN_KINDS = {
    "gpu-operator": ("GpuOperator", "ClusterPolicy", "GPUCluster", "NVIDIADriver"),
    "network-operator": ("NetworkOperator", *NETWORK_KINDS),
}
_OWN_GROUPS = ("nvidia.com/", *{api.partition("/")[0] + "/" for api in NETWORK_KINDS.values()})


def may_hold_install(chart: str, data: bytes) -> bool:
    kinds = "|".join(_OWN_KINDS.get(chart, [chart])).lower().encode()
    return mentions(chart, data) or bool(re.search(kinds, data.replace(b"\0", b"").lower()))


def helm_installs(context: Context, source: Source) -> Iterator[Install]:
    """Those that one object asks a controller for."""
    if reader := READERS_BY_KIND.get(source.text("kind") or ""):
        yield from import_module(f".{reader}", __package__).read(context, source)


def installs_among(context: Context, objects: Sequence[Source]) -> list[Install]:
    """Manifests of the operator's own kinds go with the one Helm install, or else are an install themselves."""
    files = {source.file for source in objects}
    context = replace(context, objects=[*objects, *(each for each in context.objects if each.file not in files)])
    installs = [install for source in objects for install in helm_installs(context, source)]
    own = [source for source in objects if is_own(context.chart, source)]
    if not own:
        return installs
    manifests = (*own, *(source for source in objects if source.text("kind") == "ConfigMap"))
    if len(installs) == 1:
        return [replace(installs[0], objects=manifests)]
    file = own[0].file or ""
    return [
        *installs,
        Install(context.chart, "manifests", file, "manifests", objects=manifests, files=frozenset([file])),
    ]


def is_own(chart: str, source: Source) -> bool:
    """A kind in the wrong letter case counts, so that it is reported."""
    is_kind = (source.text("kind") or "").lower() in map(str.lower, _OWN_KINDS.get(chart, ()))
    api = source.text("apiVersion") or "nvidia.com/"
    if is_kind and api.startswith(_OWN_GROUPS):
        return True
    if source.text("kind"):
        return is_kind and str(source.text("kind")).endswith("Operator")
    # A Pulumi stack file.
    return any(key.rpartition(":")[2].lower() == chart.replace("-", "") for key, _ in source.entries("config"))
