"""The live custom resources as a configuration, to compare a change with where no record of ours can be trusted."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, remove
from pulumi_gpu_operator.formats.read import read_objects

from .connection import Connection
from .existing import find_existing
from .kinds import POLICY_KINDS
from .takeover import CHART_LABEL_PATHS


def live_config(connection: Connection, wanted: Config, objects: list[Tree]) -> Config | None:
    """What runs now, of that which `objects` would change. None where nothing does."""
    existing = find_existing(connection)
    if existing.policy is None or wanted["policyKind"] == "none":
        return None
    policy = next(item for item in objects if item["kind"] in POLICY_KINDS)
    others = (item for item in objects if item["kind"] in ("NVIDIADriver", "ConfigMap"))
    pairs = [(existing.policy, policy), *((live, item) for item in others if (live := connection.find(item)))]
    for live, desired in pairs:
        for path in CHART_LABEL_PATHS:
            if get(desired, path) is None:
                # A takeover leaves this label where it is.
                remove(live, path)
    options = {
        "version": existing.version or wanted.release.version,
        "namespace": get(existing.operator, "metadata.namespace", wanted["namespace"]),
        "operator": {"enabled": wanted["operator.enabled"]},
    }
    return read_objects([live for live, _ in pairs], options).resolve(derive=False)
