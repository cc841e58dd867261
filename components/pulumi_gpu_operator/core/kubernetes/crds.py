"""The shape of a CustomResourceDefinition."""

from pulumi_gpu_operator.core.tree import Tree, without_empty


def crd(
    name_and_version: str,
    kind: str,
    properties: Tree,
    *,
    scope: str = "Cluster",
    columns: list[Tree] | None = None,
    short_names: list[str] | None = None,
    keywords: Tree | None = None,
) -> Tree:
    name, _, version = name_and_version.partition("/")
    plural, _, group = name.partition(".")
    header = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    names = {"kind": kind, "listKind": f"{kind}List", "plural": plural, "singular": kind.lower()}
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "additionalPrinterColumns": columns,
        "subresources": {"status": {}} if "status" in properties else None,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": header | properties, **(keywords or {})}},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name},
        "spec": {
            "group": group,
            "scope": scope,
            "names": without_empty({**names, "shortNames": short_names}),
            "versions": [without_empty(served)],
        },
    }
