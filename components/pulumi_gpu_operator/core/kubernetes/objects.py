"""Builds plain Kubernetes objects: any manifest, roles and their bindings."""

from typing import Any

from pulumi_gpu_operator.core.tree import Tree, filled

RBAC = "rbac.authorization.k8s.io"


def manifest(api_version: str, kind: str, name: Any, labels: Tree, namespace: Any = None, **body: Any) -> Tree:
    metadata = filled({"name": name, "namespace": namespace, "labels": dict(labels)})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def role(kind: str, name: str, permissions: Tree, labels: Tree, namespace: Any) -> Tree:
    """A Role or ClusterRole from the catalog's `group/resource resource... =name...: verbs` entries."""
    rules = []
    for subject, verbs in permissions.items():
        group, _, resources = subject.partition("/")
        words = resources.split()
        kinds, names = [w for w in words if w[0] != "="], [w[1:] for w in words if w[0] == "="]
        rules.append(filled({"apiGroups": [group], "resources": kinds, "resourceNames": names, "verbs": verbs.split()}))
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
