"""Changes to the Network Operator's add-on that break running pods."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import split_path
from pulumi_gpu_operator.fleet.hazards import Risk, hazard

from .addon_facts import NETWORK_OPERATOR

_NETWORK = {
    "sriov.resourcePrefix": (
        "sriov-prefix-changes",
        "Pods that ask for virtual functions by the old name stay pending.",
    ),
    "cniBinDirectory": ("cni-directory-changes", "New pods fail to start unless the runtime looks there too."),
    "cniNetworkDirectory": ("cni-directory-changes", "New pods fail to start unless the runtime looks there too."),
}


def network_addon_risks(old: Config, new: Config) -> Iterator[Risk]:
    if not all(value_at(config.values, NETWORK_OPERATOR.own) is not None for config in (old, new)):
        return
    for key, (rule, effect) in _NETWORK.items():
        path = (*NETWORK_OPERATOR.own, *split_path(key))
        values = [value_at(config.values, path) for config in (old, new)]
        in_use = not key.startswith("sriov") or old[(*NETWORK_OPERATOR.own, "sriov", "enabled")]
        if in_use and (changed := differs(*values)) is not False:
            yield hazard(rule, path, f"This {'changes' if changed else 'may change'}. {effect}", values)
