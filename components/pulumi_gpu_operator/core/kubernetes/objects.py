"""Builds plain Kubernetes objects: any manifest, roles and their bindings."""

from typing import Any

from pulumi_gpu_operator.core.tree import Tree, without_empty

RBAC = "rbac.authorization.k8s.io"


def manifest(api_version: str, kind: str, name: Any, labels: Tree, namespace: Any = None, **body: Any) -> Tree:
    metadata = without_empty({"name": name, "namespace": namespace, "labels": dict(labels)})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def role(kind: str, name: str, permissions: Tree, labels: Tree, namespace: Any) -> Tree:
    """A Role or ClusterRole. `permissions` maps `group/resource resource... =name...` to verbs."""
    rules = []
    for subject, verbs in permissions.items():
        group, _, words = subject.partition("/")
        resources = [word for word in words.split() if not word.startswith("=")]
        names = [word.removeprefix("=") for word in words.split() if word.startswith("=")]
        rule = {"apiGroups": [group], "resources": resources, "resourceNames": names, "verbs": verbs.split()}
        rules.append(without_empty(rule))
    return manifest(f"{RBAC}/v1", kind, name, labels, namespace if kind == "Role" else None, rules=rules)


def binding(of: Tree, accounts: list[Any], namespace: Any) -> Tree:
    """Grants a role to service accounts, under the role's own name."""
    name, labels = of["metadata"]["name"], of["metadata"].get("labels", {})
    return manifest(
        f"{RBAC}/v1",
        f"{of['kind']}Binding",
        name,
        labels,
        of["metadata"].get("namespace"),
        roleRef={"apiGroup": RBAC, "kind": of["kind"], "name": name},
        subjects=[{"kind": "ServiceAccount", "name": account, "namespace": namespace} for account in accounts],
    )


def pull_secrets(image: Tree) -> list[Tree]:
    return [{"name": name} for name in image.get("imagePullSecrets", [])]


def grants(role: Tree) -> list[tuple[str, str, str, str]]:
    """Each API group, resource, object name (or "" for all) and verb that a role allows, once."""
    found = (
        (group, resource, name, verb)
        for rule in role.get("rules") or []
        for group in rule.get("apiGroups", [])
        for resource in rule.get("resources", [])
        for name in rule.get("resourceNames") or [""]
        for verb in rule.get("verbs", [])
    )
    return list(dict.fromkeys(found))
