"""Moves live objects from the tool that made them to us."""

from base64 import b64encode
from functools import reduce

import yaml

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Path, Tree, get, merge, put, remove, scalars_in, without_empty

from .connection import MANAGER, Connection

# The chart puts this on every operand's pods, so dropping it would restart them all, the driver too.
CHART_LABEL = "helm.sh/chart"
CHART_LABEL_PATHS: tuple[Path, ...] = (("spec", "daemonsets", "labels", CHART_LABEL), ("spec", "labels", CHART_LABEL))
CHECKSUM: Path = ("spec", "template", "metadata", "annotations", "checksum/config")
LAST_APPLIED: Path = ("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
_MANAGER_ANNOTATION: Path = ("metadata", "annotations", "pulumi.com/patchFieldManager")
_CHART_LABEL_MANAGER = f"{MANAGER}-kept"
# A manager that holds one of these installed the object. Others have only added to it, and keep what they added.
_INSTALLER_FIELDS = (("f:spec",), ("f:data",), ("f:metadata", "f:labels", "f:app.kubernetes.io/instance"))


def is_ours(live: Tree) -> bool:
    """Whether a takeover has adopted or created the object."""
    # From provider 4.29 a new object's manager is `pulumi-kubernetes`, whatever the annotation asks for.
    if get(live, _MANAGER_ANNOTATION) == MANAGER:
        return True
    return any(entry["manager"] == MANAGER for entry in get(live, "metadata.managedFields", []))


def content_differs(live: Tree, desired: Tree) -> bool:
    """Whether a ConfigMap or Secret gets other data, or may: the provider then replaces it."""
    if live["kind"] not in ("ConfigMap", "Secret"):
        return False
    if _has_unknowns(desired):
        return True
    encoded = {key: b64encode(text.encode()).decode() for key, text in get(desired, "stringData", {}).items()}
    return bool(
        get(live, "data", {}) != get(desired, "data", {}) | encoded
        or get(live, "binaryData", {}) != get(desired, "binaryData", {})
        or live.get("type", "Opaque") != desired.get("type", "Opaque")
    )


def _has_unknowns(tree: Tree) -> bool:
    return any(value is UNKNOWN for _, value in scalars_in(tree))


def hand_over(connection: Connection, live: Tree, desired: Tree, kept_annotation: str) -> None:
    """Gives us the installer's fields, so that our next apply removes those that we do not set.

    The chart's label goes to a manager of its own, and so stays whatever we apply. `kept_annotation` goes to
    no manager, and so stays until an apply sets it.
    """
    entries = get(live, "metadata.managedFields", [])
    installers = [entry for entry in entries if installed(entry)]
    if not installers or is_ours(live):
        return
    our_fields = reduce(merge, (entry["fieldsV1"] for entry in installers))
    remove(our_fields, ("f:metadata", "f:annotations", f"f:{kept_annotation}"))
    label_fields = _chart_label_fields(live, desired)
    # An apply that empties a map leaves null, which the schema rejects. So this patch empties those maps instead.
    emptied_maps = {}
    for key, value in get(desired, "spec", {}).items():
        if value == {} and not get(label_fields, ("f:spec", f"f:{key}")):
            emptied_maps[key] = dict.fromkeys(get(live, ("spec", key), {}))
            remove(our_fields, ("f:spec", f"f:{key}"))
    new_entries = [
        {**installers[0], "manager": manager, "operation": "Apply", "fieldsV1": fields}
        for manager, fields in ((MANAGER, our_fields), (_CHART_LABEL_MANAGER, label_fields))
        if fields
    ]
    other_entries = [entry for entry in entries if entry not in installers]
    changes = without_empty({"metadata": {"managedFields": new_entries + other_entries}, "spec": emptied_maps})
    if get(live, LAST_APPLIED):
        # It would go stale, and it repeats a Secret's data where the provider does not mask it.
        put(changes, LAST_APPLIED, None)
    connection.patch(live, changes)


def _chart_label_fields(live: Tree, desired: Tree) -> Tree:
    """In the form of `managedFields`, the chart's labels that are live and that we do not set."""
    fields: Tree = {}
    for path in CHART_LABEL_PATHS:
        if get(live, path) and get(desired, path) is None:
            put(fields, tuple(f"f:{step}" for step in path), {})
    return fields


def same_configuration(live: Tree, desired: Tree) -> bool:
    """Whether two ConfigMaps of YAML files say the same, however they are laid out."""

    def parsed(config_map: Tree) -> Tree:
        return {name: yaml.safe_load(text) for name, text in get(config_map, "data", {}).items()}

    try:
        return not _has_unknowns(desired) and parsed(live) == parsed(desired)
    except yaml.YAMLError:
        return False


def mounted_config_maps(workload: Tree) -> list[str]:
    volumes = get(workload, "spec.template.spec.volumes", [])
    return [volume["configMap"]["name"] for volume in volumes if get(volume, "configMap.name")]


def helm_record_advice(connection: Connection, release: str, namespace: str) -> str | None:
    """What to do about Helm's record of the release, while there is one."""
    selector = f"owner=helm,name={release}"
    if next(connection.list("v1", "Secret", namespace, labels=selector), None) is None:
        return None
    return (
        f"Helm still has a record of the release `{release}`, and `helm uninstall` would delete the adopted objects."
        " Once the takeover has finished, hide the record from Helm:"
        f" kubectl label secrets -n {namespace} -l {selector} owner=helm-retired --overwrite"
    )


def installed(entry: Tree) -> bool:
    """Whether an entry of `managedFields` is that of the object's installer."""
    return not entry.get("subresource") and any(get(entry["fieldsV1"], path) is not None for path in _INSTALLER_FIELDS)
