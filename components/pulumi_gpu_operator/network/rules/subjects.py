"""What the Network Operator's rules look at, read so that a value which is not known stops the rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.tree import Path, get, map_scalars, split_path
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.network.predict.nodes import is_placed_on
from pulumi_gpu_operator.network.predict.policies import init_container_image, policies_in_effect
from pulumi_gpu_operator.network.predict.workloads import INIT_CONTAINER
from pulumi_gpu_operator.network.resolve.placement import may_select
from pulumi_gpu_operator.network.sections import COMPONENTS, ROOT, Policy

_POOL_FACTS = ("labels", "nodeSelector", "fabric", "taints")


def docs(page: str) -> str:
    return f"https://docs.nvidia.com/networking/display/kubernetes2640/{page}.html"


def upstream(path: str) -> str:
    return f"https://github.com/Mellanox/network-operator/tree/v26.4.1/{path}"


WEBHOOK = upstream("api/v1alpha1/validator")
DRIVER_STATE = upstream("pkg/state/state_ofed.go")


def has(tree: Any, path: str | Path) -> bool:
    return _find(tree, path) is not None


def setting(tree: Any, path: str | Path, default: Any = None) -> Any:
    """Like `get`, but raises NotKnown for anything unknown above, at or inside the value."""
    value = _find(tree, path)
    return default if value is None else map_scalars(value, known)


def require_known(tree: Any, path: str | Path) -> None:
    """Call it before the prediction reads a value, since that passes over what is not known."""
    setting(tree, path)


def _find(tree: Any, path: str | Path) -> Any:
    for step in split_path(path):
        tree = get(known(tree), (step,))
    return known(tree)


def place(policy: Policy, path: str) -> Path:
    return (*policy.at, *split_path(path))


def each_policy(config: Config) -> Iterator[Policy]:
    """Those among `extraObjects` come last, so that the others are judged even while that list is not known."""
    own = policies_in_effect(replace(config, values={**config.values, "extraObjects": []}))
    yield from own
    yield from policies_in_effect(config)[len(own) :]


def policies_with(config: Config, section: str) -> Iterator[Policy]:
    return (policy for policy in each_policy(config) if has(policy.spec, section))


def sections_of(policy: Policy) -> list[str]:
    return [".".join(key) for key in COMPONENTS if has(policy.spec, key)]


def is_inherited(config: Config, policy: Policy, path: str) -> bool:
    """Whether a manifest leaves a part of an image to `global`. Our own settings are rendered with each image whole."""
    if policy.at[0] != ROOT[0]:
        return not has(policy.spec, path)
    return config.origin != "model" and not config.gave(place(policy, path))


def image_part(policy: Policy, section: str, part: str) -> str:
    return str(setting(policy.spec, f"{section}.{part}") or setting(policy.spec, f"global.{part}", ""))


def init_container(config: Config) -> str | None:
    """The image that the operator puts in front of the NIC driver."""
    require_known(config.values, INIT_CONTAINER)
    image: str | None = known(init_container_image(config))
    return image


def webhook_severity(config: Config) -> Severity:
    """For what only the webhook refuses."""
    return "error" if config["networkOperator.operator.admissionController.enabled"] else "warning"


def nic_pools(config: Config) -> list[ResolvedPool]:
    """Those with a fabric, or all where none has one."""
    pools: list[ResolvedPool] = config["pools"] or []
    for pool in pools:
        for key in _POOL_FACTS:
            require_known(pool, key)
    return nvidia_fabric_pools(config.values) or pools


def pools_of(config: Config, policy: Policy) -> list[ResolvedPool]:
    """The pools that a policy may select, whatever their taints."""
    selector = setting(policy.spec, "nodeSelector", {})
    selected = [pool for pool in nic_pools(config) if may_select(selector, labels_of(pool))]
    return [pool for pool in selected if not _is_ruled_out(policy, pool)]


def _is_ruled_out(policy: Policy, pool: ResolvedPool) -> bool:
    """Whether the pool declares every label that the policy's affinity asks about, and fails it."""
    terms = setting(policy.spec, "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", [])
    asked = {each["key"] for term in terms for each in term.get("matchExpressions", [])}
    labels = labels_of(pool)
    return bool(asked) and asked <= labels.keys() and not is_placed_on(policy, labels)
