"""The controller's own objects."""

from pulumi_gpu_operator.core.comparison import as_written
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.objects import RBAC, binding, manifest, pull_secrets, role
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, copied, get, pick, without_empty

from .containers import UNPRIVILEGED, environment, from_pod, reference_of
from .names import OPERATOR_CHART, full_name, selector_labels, webhook_pod_label
from .webhook import CERTIFICATE_SECRET, WEBHOOK_PORT, webhook_objects


def operator_objects(network: Tree, release: Release) -> dict[str, Tree]:
    name, namespace = full_name(network), network["namespace"]
    cluster_role = role("ClusterRole", name, release.permissions["ClusterRole"], {}, namespace)
    # As in the chart, the role goes to every account of the namespace.
    accounts = when_resolved(lambda known: f"system:serviceaccounts:{known}", namespace)
    subjects = [{"apiGroup": RBAC, "kind": "Group", "name": accounts}]
    objects = {
        "account": manifest("v1", "ServiceAccount", name, {}, namespace),
        "cluster-role": cluster_role,
        "cluster-role-binding": {**binding(cluster_role, [], namespace), "subjects": subjects},
    }
    if get(network, "operator.admissionController.enabled"):
        objects |= webhook_objects(network, release)
    return {**objects, "deployment": _deployment(network, release)}


def nic_label_rule() -> Tree:
    """Labels nodes that have an Ethernet or InfiniBand controller of NVIDIA's, however NFD's PCI labels are set up."""
    expressions = {"vendor": {"op": "In", "value": ["15b3"]}, "class": {"op": "In", "value": ["0200", "0207"]}}
    rule = {
        "name": "Nvidia NICs PCI",
        "labels": {"pci-15b3.present": "true"},
        "matchFeatures": [{"feature": "pci.device", "matchExpressions": expressions}],
    }
    return manifest("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "nvidia-nics-rules", {}, spec={"rules": [rule]})


def _deployment(network: Tree, release: Release) -> Tree:
    operator, selector = network["operator"], selector_labels(network)
    container = _container(network)
    pod = {
        "serviceAccountName": full_name(network),
        "imagePullSecrets": pull_secrets(operator),
        "containers": [container],
        "securityContext": {"runAsUser": 65532},
        "terminationGracePeriodSeconds": 10,
        **pick(operator, ("nodeSelector", "affinity", "tolerations")),
    }
    if get(operator, "admissionController.enabled"):
        pod["volumes"] = [{"name": "cert", "secret": {"defaultMode": 420, "secretName": CERTIFICATE_SECRET}}]
        container["ports"] = [{"name": "webhook-server", "containerPort": WEBHOOK_PORT, "protocol": "TCP"}]
        mount = {"name": "cert", "mountPath": "/tmp/k8s-webhook-server/serving-certs", "readOnly": True}
        container["volumeMounts"] = [mount]
    labels = {**selector, **webhook_pod_label(network)}
    metadata = {
        "annotations": {"kubectl.kubernetes.io/default-container": OPERATOR_CHART},
        # Keeps a driver upgrade from draining the operator that runs it.
        "labels": {**labels, "nvidia.com/ofed-driver-upgrade-drain.skip": "true"},
    }
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": selector},
        "template": {"metadata": metadata, "spec": without_empty(pod)},
    }
    labels["app.kubernetes.io/version"] = release.version
    return manifest("apps/v1", "Deployment", full_name(network), labels, network["namespace"], spec=spec)


def _container(network: Tree) -> Tree:
    operator = network["operator"]
    container = {
        "name": OPERATOR_CHART,
        "image": reference_of(operator),
        "command": ["/manager"],
        "args": ["--leader-elect"],
        "env": environment(_variables(operator) | _maintenance_variables(network)),
        "securityContext": copied(UNPRIVILEGED),
        "resources": operator.get("resources"),
    }
    for probe, path, delay, period in (("livenessProbe", "/healthz", 15, 20), ("readinessProbe", "/readyz", 5, 10)):
        request = {"path": path, "port": 8081}
        container[probe] = {"httpGet": request, "initialDelaySeconds": delay, "periodSeconds": period}
    return without_empty(container)


def _variables(operator: Tree) -> Tree:
    init_container = get(operator, "ofedDriver.initContainer", {})
    return {
        "STATE_MANIFEST_BASE_DIR": "/manifests",
        "POD_NAMESPACE": from_pod("metadata.namespace"),
        "OPERATOR_NAME": OPERATOR_CHART,
        "ENABLE_WEBHOOKS": bool(get(operator, "admissionController.enabled")),
        "USE_DTK": operator.get("useDTK"),
        "CNI_BIN_DIR": as_written(operator.get("cniBinDirectory")),
        "CNI_NETWORK_DIR": as_written(operator.get("cniNetworkDirectory")),
        "OFED_INIT_CONTAINER_IMAGE": reference_of(init_container) if init_container.get("enable") else None,
    }


def _maintenance_variables(network: Tree) -> Tree:
    requests = get(network, "operator.maintenanceOperator", {})
    variables: Tree = {}
    if requests.get("useRequestor"):
        variables |= {
            "MAINTENANCE_OPERATOR_ENABLED": True,
            "MAINTENANCE_OPERATOR_REQUESTOR_ID": requests.get("requestorID"),
            "MAINTENANCE_OPERATOR_NODE_MAINTENANCE_PREFIX": requests.get("nodeMaintenanceNamePrefix"),
            "MAINTENANCE_OPERATOR_REQUESTOR_NAMESPACE": requests.get("nodeMaintenanceNamespace"),
        }
    if requests.get("useDrainControllerRequestor"):
        variables |= {
            "DRAIN_CONTROLLER_ENABLED": True,
            "DRAIN_CONTROLLER_REQUESTOR_ID": requests.get("drainControllerRequestorID"),
            "DRAIN_CONTROLLER_REQUESTOR_NAMESPACE": requests.get("nodeMaintenanceNamespace"),
            "DRAIN_CONTROLLER_SRIOV_NODE_STATE_NAMESPACE": network["namespace"],
        }
    return variables
