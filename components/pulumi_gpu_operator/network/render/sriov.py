"""The SR-IOV operator's own objects."""

from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.objects import binding, manifest, pull_secrets, role
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, copied, get, pick, without_empty
from pulumi_gpu_operator.network import behaviours
from pulumi_gpu_operator.network.model.sriov import SriovDaemonSettings

from .containers import UNPRIVILEGED, environment, from_pod, reference_of
from .names import SRIOV_CHART, full_name, selector_labels
from .webhook import certificate, self_signed_issuer

_DAEMON = "sriov-network-config-daemon"
_CHART_APP_VERSION = "1.2.0"
_WEBHOOKS = {"OPERATOR": "operator-webhook", "INJECTOR": "network-resources-injector"}


def sriov_objects(network: Tree, release: Release) -> dict[str, Tree]:
    sriov, namespace = network["sriov"], network["namespace"]
    labels = {**selector_labels(network, "sriov"), "app.kubernetes.io/version": _CHART_APP_VERSION}
    objects = {"nics": manifest("v1", "ConfigMap", "supported-nic-ids", {}, namespace, data=sriov["supportedNics"])}
    for holder, name in (("operator", full_name(network, "sriov")), ("daemon", _DAEMON)):
        objects[f"{holder}-account"] = manifest("v1", "ServiceAccount", name, labels, namespace)
        for kind, key in (("ClusterRole", f"{holder}-cluster-role"), ("Role", f"{holder}-role")):
            objects[key] = role(kind, name, release.permissions[f"sriov-{holder}-{kind}"], labels, namespace)
            objects[f"{key}-binding"] = binding(objects[key], [name], namespace)
    webhook_permissions = release.permissions["sriov-webhook-Role"]
    objects["webhook-role"] = role("Role", "operator-webhook-sa", webhook_permissions, labels, namespace)
    if sriov.get("admissionControllers"):
        for webhook in _WEBHOOKS.values():
            issuer, secret = self_signed_issuer(f"{webhook}-selfsigned-issuer", namespace, {}), f"{webhook}-cert"
            objects |= {f"{webhook}-issuer": issuer, secret: certificate(secret, secret, f"{webhook}-service", issuer)}
    return {**objects, "deployment": _deployment(network, release, labels)}


def sriov_operator_config(network: Tree) -> Tree:
    sriov = network["sriov"]
    has_webhooks = bool(sriov.get("admissionControllers"))
    spec = {
        "enableInjector": has_webhooks,
        "enableOperatorWebhook": has_webhooks,
        "configDaemonNodeSelector": sriov.get("configDaemonNodeSelectors"),
        **pick(sriov, fields(SriovDaemonSettings)),
    }
    api = "sriovnetwork.openshift.io/v1"
    return manifest(api, "SriovOperatorConfig", "default", {}, network["namespace"], spec=without_empty(spec))


def _deployment(network: Tree, release: Release, labels: Tree) -> Tree:
    sriov, name = network["sriov"], full_name(network, "sriov")
    security = copied(UNPRIVILEGED)
    if release.has(behaviours.SRIOV_READ_ONLY_ROOT):
        security["readOnlyRootFilesystem"] = True
    container = {
        "name": name,
        "image": reference_of(sriov["images"]["operator"]),
        "command": [SRIOV_CHART],
        "securityContext": security,
        "resources": {"requests": {"cpu": "100m", "memory": "100Mi"}},
        "env": environment(_variables(network, release) | _webhook_variables(sriov)),
    }
    pod = {
        "serviceAccountName": name,
        "priorityClassName": "system-node-critical",
        "imagePullSecrets": pull_secrets(sriov),
        "containers": [container],
        **pick(sriov, ("nodeSelector", "affinity", "tolerations")),
    }
    metadata = {"labels": {"name": SRIOV_CHART}, "annotations": {"openshift.io/required-scc": "restricted-v2"}}
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": {"name": SRIOV_CHART}},
        "strategy": {"type": "Recreate"},
        "template": {"metadata": metadata, "spec": without_empty(pod)},
    }
    return manifest("apps/v1", "Deployment", name, labels, network["namespace"], spec=spec)


def _variables(network: Tree, release: Release) -> Tree:
    sriov = network["sriov"]
    images = {key: reference_of(image) for key, image in sriov["images"].items()}
    dra_driver = {
        "SRIOV_DRA_DRIVER_IMAGE": images.get("sriovDraDriver"),
        "DRA_DRIVER_CDI_ROOT": "/var/run/cdi",
        "DRA_DRIVER_DEFAULT_INTERFACE_PREFIX": "net",
    }
    return {
        "WATCH_NAMESPACE": from_pod("metadata.namespace"),
        "SRIOV_CNI_IMAGE": images.get("sriovCni"),
        "SRIOV_INFINIBAND_CNI_IMAGE": images.get("ibSriovCni"),
        "OVS_CNI_IMAGE": images.get("ovsCni"),
        "RDMA_CNI_IMAGE": images.get("rdmaCni"),
        "SRIOV_DEVICE_PLUGIN_IMAGE": images.get("sriovDevicePlugin"),
        **(dra_driver if release.has(behaviours.SRIOV_DRA_DRIVER) else {}),
        "NETWORK_RESOURCES_INJECTOR_IMAGE": images.get("resourcesInjector"),
        "OPERATOR_NAME": SRIOV_CHART,
        "SRIOV_NETWORK_CONFIG_DAEMON_IMAGE": images.get("sriovConfigDaemon"),
        "SRIOV_NETWORK_WEBHOOK_IMAGE": images.get("webhook"),
        "METRICS_EXPORTER_IMAGE": images.get("metricsExporter"),
        "METRICS_EXPORTER_PORT": "9110",
        "METRICS_EXPORTER_SECRET_NAME": "metrics-exporter-cert",
        "METRICS_EXPORTER_KUBE_RBAC_PROXY_IMAGE": images.get("metricsExporterKubeRbacProxy"),
        "RESOURCE_PREFIX": sriov.get("resourcePrefix"),
        "IMAGE_PULL_SECRETS": when_resolved(",".join, sriov.get("imagePullSecrets", [])),
        "NAMESPACE": from_pod("metadata.namespace"),
        "POD_NAME": from_pod("metadata.name"),
        "NODE_NAME": from_pod("spec.nodeName"),
        "RELEASE_VERSION": "",
        "SRIOV_CNI_BIN_PATH": get(network, "operator.cniBinDirectory", "/opt/cni/bin"),
        "CLUSTER_TYPE": "kubernetes",
        "STALE_NODE_STATE_CLEANUP_DELAY_MINUTES": "30",
    }


def _webhook_variables(sriov: Tree) -> Tree:
    if not sriov.get("admissionControllers"):
        return {}
    prefix = "ADMISSION_CONTROLLERS_CERTIFICATES"
    ports = {f"{which}_WEBHOOK_NETWORK_POLICY_PORT": "6443" for which in _WEBHOOKS}
    secrets = {f"{prefix}_{which}_SECRET_NAME": f"{webhook}-cert" for which, webhook in _WEBHOOKS.items()}
    return {**ports, **secrets, f"{prefix}_CERT_MANAGER_ENABLED": True}
