"""CustomResourceDefinitions, generated from the model for one release."""

from functools import cache

from pydantic import BaseModel

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.crd_changes import with_changes
from pulumi_gpu_operator.core.kubernetes.crds import crd
from pulumi_gpu_operator.core.model.fields import describe
from pulumi_gpu_operator.core.model.openapi import object_schema
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.network import behaviours
from pulumi_gpu_operator.network.model import networks, policy, sriov, status
from pulumi_gpu_operator.network.releases import network_release

_STATE = {"name": "Status", "type": "string", "jsonPath": ".status.state"}
_AGE = {"name": "Age", "type": "string", "jsonPath": ".metadata.creationTimestamp"}
_SYNC_ANNOTATION = r".metadata.annotations.sriovnetwork\.openshift\.io/"
_SYNC_COLUMNS = [
    {"name": "Sync Status", "type": "string", "jsonPath": ".status.syncStatus"},
    {"name": "Desired Sync State", "type": "string", "jsonPath": f"{_SYNC_ANNOTATION}desired-state"},
    {"name": "Current Sync State", "type": "string", "jsonPath": f"{_SYNC_ANNOTATION}current-state"},
    {**_AGE, "type": "date"},
]


def needed_crds(config: Config) -> list[Tree]:
    if not config["networkOperator.operator.enabled"]:
        return []
    release = network_release(config)
    has_sriov = config["networkOperator.sriov"] is not None
    generated = generated_crds(release.version, has_sriov)
    changes = {name: change for name, change in release.crd_changes.items() if has_sriov or "sriov" not in name}
    return with_changes(generated, changes) if changes else generated


@cache
def generated_crds(version: str, has_sriov: bool) -> list[Tree]:
    """Those that the model gives, before a release file's changes."""
    release = Release(version, defaults={}, permissions={})
    return _operator_crds(release) + (_sriov_crds(release) if has_sriov else [])


def _parts(release: Release, **models: type[BaseModel]) -> Tree:
    return {
        key: without_empty({"description": describe(model)}) | object_schema(model, release)
        for key, model in models.items()
    }


def _operator_crds(release: Release) -> list[Tree]:
    kinds: list[tuple[str, str, type[BaseModel], type[BaseModel], list[str]]] = [
        ("nicclusterpolicies", "NicClusterPolicy", policy.NicClusterPolicySpec, status.PolicyStatus, ["ncp"]),
        ("macvlannetworks", "MacvlanNetwork", networks.MacvlanNetwork, status.MacvlanStatus, []),
        ("ipoibnetworks", "IPoIBNetwork", networks.IpoibNetwork, status.IpoibStatus, []),
        ("hostdevicenetworks", "HostDeviceNetwork", networks.HostDeviceNetwork, status.HostDeviceStatus, []),
    ]
    if release.has(behaviours.NODE_POLICIES):
        kinds.append(
            ("nicnodepolicies", "NicNodePolicy", policy.NicNodePolicy, status.PolicyStatus, ["nicnode", "nnp"])
        )
    crds = [
        crd(
            f"{plural}.mellanox.com/v1alpha1",
            kind,
            _parts(release, spec=spec, status=state),
            columns=[_STATE, _AGE],
            short_names=short_names,
        )
        for plural, kind, spec, state, short_names in kinds
    ]
    attachments = crd(
        "network-attachment-definitions.k8s.cni.cncf.io/v1",
        "NetworkAttachmentDefinition",
        _parts(release, spec=status.AttachmentSpec),
        scope="Namespaced",
        short_names=["net-attach-def"],
    )
    attachments["spec"]["names"]["singular"] = "network-attachment-definition"
    del attachments["spec"]["names"]["listKind"]
    return [*crds, attachments]


def _sriov_crds(release: Release) -> list[Tree]:
    # Imported here, since defining these classes takes longer than a check.
    from pulumi_gpu_operator.network.model import sriov_internal as internal

    kinds: list[tuple[str, str, type[BaseModel], type[BaseModel]]] = [
        ("sriovoperatorconfigs", "SriovOperatorConfig", internal.OperatorConfig, internal.OperatorStatus),
        ("sriovnetworknodepolicies", "SriovNetworkNodePolicy", sriov.SriovNodePolicy, internal.NoStatus),
        ("sriovnetworknodestates", "SriovNetworkNodeState", internal.WantedNodeState, internal.FoundNodeState),
        ("sriovnetworkpoolconfigs", "SriovNetworkPoolConfig", sriov.SriovPoolConfig, internal.NoStatus),
        ("sriovnetworks", "SriovNetwork", sriov.SriovNetwork, internal.NoStatus),
        ("sriovibnetworks", "SriovIBNetwork", sriov.SriovIbNetwork, internal.NoStatus),
        ("ovsnetworks", "OVSNetwork", internal.OvsNetwork, internal.NoStatus),
    ]
    crds = [
        crd(
            f"{plural}.sriovnetwork.openshift.io/v1",
            kind,
            _parts(release, spec=spec, status=state),
            scope="Namespaced",
            columns=_SYNC_COLUMNS if kind == "SriovNetworkNodeState" else None,
        )
        for plural, kind, spec, state in kinds
    ]
    if not release.has(behaviours.SRIOV_DRA_DRIVER):
        return crds
    for_dra: list[tuple[str, str, type[BaseModel]]] = [
        ("deviceattributes", "DeviceAttributes", internal.DeviceAttributes),
        ("sriovresourcepolicies", "SriovResourcePolicy", internal.ResourcePolicy),
    ]
    return crds + [
        crd(
            f"{plural}.sriovnetwork.k8snetworkplumbingwg.io/v1alpha1",
            kind,
            _parts(release, spec=spec),
            scope="Namespaced",
            keywords={"required": ["spec"]},
        )
        for plural, kind, spec in for_dra
    ]
