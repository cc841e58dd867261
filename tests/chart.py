"""Compares our objects with the chart's, apart from the differences that docs/differences.md lists."""

import yaml

from pulumi_gpu_operator.core.tree import get, remove

HELM_ONLY = {"helm.sh/chart": None, "app.kubernetes.io/managed-by": "Helm", "helm.sh/resource-policy": None}
CLUSTER_SCOPED = {"ClusterRole", "ClusterRoleBinding", "ClusterPolicy", "GPUCluster", "NVIDIADriver"}
CLUSTER_SCOPED |= {"NodeFeatureRule", "SecurityContextConstraints", "CustomResourceDefinition"}


def load(path):
    return [item for item in yaml.load_all(path.read_bytes(), yaml.CSafeLoader) if item]


def comparable(objects, namespace="gpu-operator"):
    """Objects by `Kind/name`, in a form in which equal meanings are equal."""
    result = {}
    for item in map(_without_blanks, objects):
        if item["kind"] == "Namespace":
            continue
        if item["kind"] not in CLUSTER_SCOPED:
            item["metadata"].setdefault("namespace", namespace)
        if "rules" in item:
            item["rules"] = _grants(item["rules"])
        if item["kind"] == "ConfigMap":
            item["data"] = {name: _parsed(name, text) for name, text in item.get("data", {}).items()}
        if item["kind"] == "SecurityContextConstraints":
            remove(item, "metadata.annotations")
        if get(item, ("spec", "template", "metadata", "annotations", "checksum/config")):
            item["spec"]["template"]["metadata"]["annotations"]["checksum/config"] = "a digest"
        result[f"{item['kind']}/{item['metadata'].get('name')}"] = item
    return result


def _without_blanks(value):
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    cleaned = {k: _without_blanks(v) for k, v in value.items() if not (k in HELM_ONLY and HELM_ONLY[k] in (None, v))}
    return {key: item for key, item in cleaned.items() if item not in (None, {}, [])}


def _grants(rules):
    return {
        (group, resource, name, verb)
        for rule in rules
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for name in rule.get("resourceNames", [None])
        for verb in rule["verbs"]
    }


def _parsed(name, text):
    return yaml.safe_load(text) if name.startswith("nfd-") else text.strip() if isinstance(text, str) else text
