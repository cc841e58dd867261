"""What a cluster already runs, and whether an install can go there."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pulumi_gpu_operator.core.catalog import is_version, with_v
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.release import split_image
from pulumi_gpu_operator.core.tree import Tree, get

from .connection import Connection, identity
from .kinds import POLICY_KINDS
from .managers import PULUMI_MANAGERS, managers_of
from .takeover import installed

if TYPE_CHECKING:
    # The gate's provider imports this module, and starts much faster without pydantic.
    from pulumi_gpu_operator.core.config import Config

OWNER = "gpuop/owner"
"""An annotation with the component's URN. The server refuses another component's value as a field conflict."""
_OUR_LABEL = ("metadata", "labels", "pod-security.kubernetes.io/audit")
_NFD_WORKERS = "app.kubernetes.io/name=node-feature-discovery,role=worker"
PULUMI_MADE_IT = (
    "Pulumi made this install, and deletes it when its resources leave their program."
    " If this component was renamed or moved, give it `aliases`, and no `takeOver`."
    " Otherwise take those resources out of their stack first, with `pulumi state delete`."
)


class Existing(NamedTuple):
    policy: Tree | None
    """The ClusterPolicy or GPUCluster in charge."""
    operator: Tree | None
    nfd_worker: Tree | None

    @property
    def olm(self) -> bool:
        return "olm.owner" in get(self.operator, "metadata.labels", {})

    @property
    def by_pulumi(self) -> bool:
        """Through these components, a Helm release or chart, or a plain resource."""
        entries = (entry for item in (self.policy, self.operator) for entry in get(item, "metadata.managedFields", []))
        return any(entry["manager"].startswith(PULUMI_MANAGERS) for entry in entries if installed(entry))

    @property
    def version(self) -> str | None:
        return release_of(self.operator)


def release_of(operator: Tree | None) -> str | None:
    """The operator's release, where its Deployment tells."""
    labels = get(operator, "metadata.labels", {})
    tag = split_image(get(operator, ("spec", "template", "spec", "containers", 0, "image"), ""))["version"]
    told: str = labels.get("app.kubernetes.io/version") or labels.get("olm.owner", "").partition(".")[2] or tag
    # An image's tag may go on with its base, as in v24.6.2-ubi8.
    version = told.partition("-ubi")[0]
    return with_v(version) if is_version(version) else None


def find_operator(connection: Connection) -> Tree | None:
    return next(connection.list("apps/v1", "Deployment", fields="metadata.name=gpu-operator"), None)


def find_existing(connection: Connection) -> Existing:
    policies = [policy for kind, api in POLICY_KINDS.items() for policy in connection.list(api, kind)]
    return Existing(
        min(policies, key=lambda policy: policy["metadata"]["creationTimestamp"], default=None),
        find_operator(connection),
        next(connection.list("apps/v1", "DaemonSet", labels=_NFD_WORKERS), None),
    )


def obstacles(existing: Existing, config: "Config", objects: list[Tree]) -> list[Finding]:
    """Why `objects`, rendered from the configuration, cannot be installed or cannot take over."""
    if not config["takeOver"] and (found := _in_the_way(existing, config)):
        message = f"The cluster already has a GPU Operator install: {found}."
        fix = "Set `takeOver` true to adopt it in place, with the settings that `gpuop import` reads from it."
        message += f" {PULUMI_MADE_IT}" if existing.by_pulumi else ""
        return [Finding("existing-install", "error", (), message, fix)]
    mismatches = list(_mismatches(existing, config)) if config["takeOver"] else []
    return mismatches or list(_second_nfd(existing, config, objects))


def describe(item: Tree) -> str:
    namespace = get(item, "metadata.namespace")
    release = get(item, ("metadata", "annotations", "meta.helm.sh/release-name"))
    where = (f" in `{namespace}`" if namespace else "") + (f", of the Helm release `{release}`" if release else "")
    return f"the {item['kind']} `{item['metadata']['name']}`{where}"


def _in_the_way(existing: Existing, config: "Config") -> str:
    wanted = [(existing.operator, config["operator.enabled"]), (existing.policy, config["policyKind"] != "none")]
    return " and ".join(describe(item) for item, ours in wanted if item and ours)


def _mismatches(existing: Existing, config: "Config") -> Iterator[Finding]:
    policy, operator = existing.policy, existing.operator
    live = {"namespace": get(operator, "metadata.namespace")}
    if policy and config["policyKind"] != "none":
        live["policyKind"] = policy["kind"]
        live["clusterPolicyName"] = policy["metadata"]["name"] if policy["kind"] == "ClusterPolicy" else None
    if existing.olm:
        live["operator.enabled"] = False
    elif config["operator.enabled"]:
        live["releaseName"] = get(operator, ("metadata", "labels", "app.kubernetes.io/instance"))
        live["version"] = existing.version
    for path, value in live.items():
        if value is not None and config[path] != value:
            wanted = str(value).lower() if isinstance(value, bool) else value
            why = "OLM manages the operator." if path == "operator.enabled" else f"The live install's is `{value}`."
            fix = f"Set it to `{wanted}` for the takeover."
            yield Finding("takeover-mismatch", "error", tuple(path.split(".")), why, fix)


def _second_nfd(existing: Existing, config: "Config", objects: list[Tree]) -> Iterator[Finding]:
    if not (worker := existing.nfd_worker) or not config["nfd.enabled"]:
        return
    if not config["takeOver"] or identity(worker) not in map(identity, objects):
        message = (
            f"Node Feature Discovery already runs here, as {describe(worker)}, and two would undo each other's labels."
        )
        yield Finding("existing-install", "error", ("nfd", "enabled"), message, "Set it false to use that one.")


def made_namespace(live: Tree) -> bool:
    """Whether an earlier install left it, or an update that was killed."""
    return any(manager.startswith("pulumi-kubernetes") for manager in managers_of(live, _OUR_LABEL))


def owner_obstacle(owner: str, live: Tree | None) -> Finding | None:
    """For an object that is written with force, where the server would not refuse a second owner."""
    if live is None or (other := get(live, ("metadata", "annotations", OWNER), owner)) == owner:
        return None
    return Finding("existing-install", "error", (), f"{other} already has {describe(live)}.", PULUMI_MADE_IT)


def namespace_obstacle(name: str, live: Tree | None) -> Finding | None:
    """Someone else's namespace gets our Pod Security labels only when the user asks."""
    if live is None or made_namespace(live):
        return None
    fix = "Set it to `adopt` to add the Pod Security labels that the operands need, or to `skip`."
    return Finding("namespace-exists", "error", ("manage", "namespace"), f"The namespace `{name}` exists.", fix)


def node_obstacle(name: str, live: Tree | None) -> Finding | None:
    """A patch of a node that does not exist would create one."""
    message = f"The cluster has no node named `{name}`."
    return None if live else Finding("no-such-node", "error", ("pools",), message, "Correct `nodeNames`.")
