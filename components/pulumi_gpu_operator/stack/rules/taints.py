"""The nodes' taints, against the tolerations of all that must run on them."""

from collections.abc import Iterable

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint, untolerated
from pulumi_gpu_operator.core.kubernetes.tolerations import toleration_for
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, code, installs, rule
from pulumi_gpu_operator.core.tree import Path, Tree, split_path
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION
from pulumi_gpu_operator.gpu.predict.drivers import drivers, opts_out
from pulumi_gpu_operator.gpu.rules.neighbours import neighbours, runs, tolerations_of
from pulumi_gpu_operator.gpu.rules.sources import ORACLE, upstream
from pulumi_gpu_operator.gpu.rules.subjects import is_addon

_OPERANDS, _WORKER = "daemonsets.tolerations", "nfd.worker.tolerations"
_VALUES = upstream("deployments/gpu-operator/values.yaml")
# The DaemonSet controller tolerates these for its pods.
_AUTOMATIC = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists"}
    for name in ("not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
]


def _taints(config: Config) -> list[str]:
    pools = config["pools"] or []
    # Pools that were written out in full and name no taint have none; pools made from options say nothing.
    if not (pools and config.derived) and not any(pool["taints"] for pool in pools):
        raise NotKnown("`pools[].taints`", "Declare `taints` in `pools`, or pass --taint.")
    return [taint for pool in pools if pool["taints"] and not opts_out(pool) for taint in pool["taints"]]


def _missing(at: str | Path, taints: Iterable[str], tolerations: list[Tree] | None, outcome: str) -> Problems:
    for taint in dict.fromkeys(untolerated(taints, [*(tolerations or []), *_AUTOMATIC])):
        entry = ", ".join(f"{key}: {value!r}" for key, value in toleration_for(taint).items())
        yield Problem(at, f"Nothing here tolerates {taint}, so {outcome}.", f"Add {{{entry}}}.")


@rule("error", fix="Add a toleration for each taint.", source=ORACLE)
def operands_miss_taint(config: Config) -> Problems:
    """The operands, and each NVIDIADriver, tolerate every taint of their nodes."""
    if config["policyKind"] != "none":
        tolerations = config[_OPERANDS] or [GPU_TOLERATION]
        yield from _missing(_OPERANDS, _taints(config), tolerations, "no operand runs on the nodes that have it")
    with_own_list = [driver for driver in drivers(config) if driver.at("tolerations")[0] != "daemonsets"]
    if not with_own_list or not untolerated(_taints(config), [GPU_TOLERATION]):
        return
    for driver in with_own_list:
        taints = (taint for pool in driver.pools_with("taints", "--taint") for taint in pool["taints"])
        tolerations = [GPU_TOLERATION, *(driver["tolerations"] or [])]
        yield from _missing(driver.at("tolerations"), taints, tolerations, "the nodes that have it get no driver")


@rule("error", fix="Add a toleration for each taint.", source=_VALUES)
def nfd_misses_taint(config: Config) -> Problems:
    """NFD's workers, the chart's or others in the stack, tolerate every taint of the GPU nodes."""
    outcome = "the nodes that have it are never labelled, and the operator sees no GPU there"
    if installs(config, "nfd"):
        if config["nfd.worker.enable"] is not False:
            yield from _missing(_WORKER, _taints(config), config[_WORKER], outcome)
        return
    pod = ("spec", "template", "spec")
    workers = {
        at: tolerations_of(item, *pod) for at, item in neighbours(config, "DaemonSet") if runs(item, "nfd-worker")
    }
    if not workers:
        return
    for pool in config.fact("pools"):
        if all(untolerated(pool["taints"], tolerations) for tolerations in workers.values()):
            at = next(iter(workers))
            yield from _missing((*at, *pod, "tolerations"), pool["taints"], workers[at], outcome)


@rule("warning", fix="Add the toleration to this list too, or declare the nodes' taints.", source=_VALUES)
def tolerations_disagree(config: Config) -> Problems:
    """Where no taints are declared, the operands tolerate what the drivers do, and NFD's workers tolerate both."""
    if any(pool["taints"] for pool in config["pools"] or []):
        return
    outcomes = {_WORKER: "are never labelled as having a GPU"} if installs(config, "nfd") else {}
    yield from _not_repeated(config, split_path(_OPERANDS), outcomes)
    if config["policyKind"] != "none" and (config.origin != "manifest" or config.gave("daemonsets")):
        outcomes[_OPERANDS] = "get a driver and no other operand"
    for driver in drivers(config):
        at = driver.at("tolerations")
        if at[0] != "daemonsets":
            yield from _not_repeated(config, at, outcomes)


def _not_repeated(config: Config, at: Path, outcomes: dict[str, str]) -> Problems:
    for index, toleration in enumerate(config[at] or []):
        key, effect = toleration.get("key"), toleration.get("effect") or "NoSchedule"
        if not key or key == GPU_TOLERATION["key"] or key.startswith("node.kubernetes.io/"):
            continue
        for path, outcome in outcomes.items():
            theirs = [{**other, "operator": "Exists"} for other in config[path] or []]
            if untolerated([str(NodeTaint(key, "", effect))], theirs):
                yield Problem((*at, index), f"{code(path)} lacks {key}, so nodes with that taint {outcome}.")


@rule("warning", fix="Add {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}.", source=upstream())
def gpu_toleration_replaced(config: Config) -> Problems:
    """A list of tolerations includes the one for nvidia.com/gpu, since the list replaces the default."""
    paths = [_OPERANDS, _WORKER] if installs(config, "nfd") else [_OPERANDS]
    for path in paths:
        if changed(config, path) and all(t.get("key") not in (None, "", GPU_TOLERATION["key"]) for t in config[path]):
            yield Problem(path, "The list replaces the toleration for nvidia.com/gpu, a taint that clouds often add.")


@rule("error", fix="Add a toleration for each taint.", source=_VALUES)
def operator_misses_taint(config: Config) -> Problems:
    """The operator and NFD's master tolerate the taints of the system nodes that `infrastructure` declares."""
    taints = config["infrastructure.taints"]
    if not taints:
        return
    outcome = "it cannot run on the system nodes"
    # Oracle's add-on has no argument for the operator's tolerations.
    if installs(config, "operator") and not is_addon(config):
        yield from _missing("operator.tolerations", taints, config["operator.tolerations"], outcome)
    if installs(config, "nfd"):
        yield from _missing("nfd.master.tolerations", taints, config["nfd.master.tolerations"], outcome)
