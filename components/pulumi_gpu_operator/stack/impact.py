"""What going from one configuration to another does to the operands, and to the workloads on the GPUs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pulumi_gpu_operator.clouds.eks.efa import plugin_risks
from pulumi_gpu_operator.clouds.karpenter.drift import karpenter_risks
from pulumi_gpu_operator.clouds.oke.predict import network_addon_risks
from pulumi_gpu_operator.clouds.predict import machine_risks
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Tree, digest
from pulumi_gpu_operator.fleet.hazards import Risk, WorkloadChange, hazard
from pulumi_gpu_operator.gpu.predict.changes import Change, changes
from pulumi_gpu_operator.gpu.predict.existing_nodes import Comparison, compare_declared_nodes, compare_possible_nodes
from pulumi_gpu_operator.gpu.predict.install_changes import install_risks
from pulumi_gpu_operator.gpu.predict.resource_changes import node_risks
from pulumi_gpu_operator.gpu.predict.rollout import Pace, nodes_at_a_time
from pulumi_gpu_operator.gpu.predict.written import with_supplied_files

from .products import has_network
from .rollout.risks import (
    RolloutPace,
    driver_risks_under_rollout,
    node_risks_under_rollout,
    with_advice,
    with_rollout_paces,
)

# The release on which restarts were recorded.
_RECORDED = "v26.3.3"
_ON_THE_GPUS = ("mig-layout-changes", "mig-rollout", "gpu-mode-changes", "nodes-join-pool", "mps-restarts")


@dataclass(frozen=True)
class Impact:
    changes: tuple[Change, ...] = ()
    risks: tuple[Risk, ...] = ()
    inferred: tuple[str, ...] = ()
    """What the prediction takes from the operator's source, since it has not been seen on a running operator."""
    network: tuple[WorkloadChange, ...] = ()
    """The changes to the Network Operator's workloads."""

    @property
    def created(self) -> list[str]:
        return self._names("create")

    @property
    def deleted(self) -> list[str]:
        return self._names("delete")

    @property
    def restarted(self) -> dict[str, list[str]]:
        """The DaemonSets whose pod template changes or may change, each with the settings that cause it."""
        causes: dict[str, list[str]] = {name: [] for name in self._names("restart")}
        for change in self.changes:
            if change.workload.name in causes:
                causes[change.workload.name] += change.paths
        causes |= {change.name: list(change.causes) for change in self.network if change.action == "restart"}
        return {name: list(dict.fromkeys(paths)) for name, paths in causes.items()}

    @property
    def evicts_gpu_workloads(self) -> bool:
        """Whether GPU workloads are evicted or lose their driver, or may."""
        return any(risk.evicts is not False for risk in self.risks)

    @property
    def nodes_at_a_time(self) -> int | None:
        """On how many nodes at once the upgrade policies let drivers be replaced, where that is a known number."""
        return nodes_at_a_time(self._driver_paces)

    @property
    def hazards(self) -> list[Finding]:
        """What the guard stops."""
        return self._findings("error")

    @property
    def warnings(self) -> list[Finding]:
        return self._findings("warning")

    @property
    def token(self) -> str:
        """Names these hazards, with their values before and after, for `guard.allow`."""
        stopped = [risk for risk in self.risks if risk.is_hazard]
        return "change-" + digest(
            sorted(repr((each.finding.rule, _with_sorted_keys(each.evidence))) for each in stopped)
        )

    def lines(self) -> list[str]:
        """A summary for people, which names settings and never shows values. Empty if nothing is touched."""
        ordered = sorted(
            self.changes, key=lambda change: (not change.workload.is_driver, change.action, change.workload.name)
        )
        lines = [_line(change) for change in ordered]
        lines += map(str, self.network)
        if not all(isinstance(pace, RolloutPace) for pace in self._driver_paces):
            lines.append(self._pace_line())
        if self.evicts_gpu_workloads:
            surely = any(each.evicts for each in self.risks)
            lines.append(f"GPU workloads {'are' if surely else 'may be'} evicted.")
        elif lines:
            lines.append("No GPU workload is evicted.")
        if lines and self.inferred:
            lines.append(f"Inferred from the operator's source, not recorded: {'; '.join(self.inferred)}.")
        return lines

    @property
    def _driver_paces(self) -> list[Pace]:
        """The paces of the drivers that the operator starts to replace."""
        restarts = [change for change in self.changes if change.workload.is_driver and change.workload.nodes]
        return [change.pace for change in restarts if change.pace and change.pace.automatic and change.pace.nodes != 0]

    def _pace_line(self) -> str:
        # Source: BuildState in k8s-operator-libs leaves a node out of its count while the node's pod is unscheduled.
        line = "More nodes may restart at once: the operator does not count a node whose driver pod is unscheduled."
        if len({pace.policy for pace in self._driver_paces}) == 1:
            return line
        total = f", {self.nodes_at_a_time} nodes at a time in all" if self.nodes_at_a_time else ""
        return f"The NVIDIADrivers roll out together{total}. {line}"

    def _names(self, action: str) -> list[str]:
        picked = (change.workload for change in self.changes if change.action == action)
        names = {workload.name for workload in picked if workload.kind == "DaemonSet"}
        return sorted(names | {change.name for change in self.network if change.action == action})

    def _findings(self, severity: str) -> list[Finding]:
        return list(dict.fromkeys(each.finding for each in self.risks if each.finding.severity == severity))


def impact(old: Config, new: Config) -> Impact:
    """Outputs and unknown paths count as values that may have changed."""
    old, new = old.plain(), new.plain()
    try:
        predicted = _predict(with_supplied_files(old), with_supplied_files(new))
        if has_network(old) or has_network(new):
            predicted = _with_network(predicted, old, new)
    except NotKnown as missing:
        predicted = Impact(risks=(_cannot_tell(old, new, f"without {missing.what}"),))
    return replace(predicted, risks=(*predicted.risks, *_unread_risks(old, new)))


def _unread_risks(old: Config, new: Config) -> Iterator[Risk]:
    for unread in (*new.unresolved, *old.unresolved)[:1]:
        place = ":".join(str(part) for part in (unread.file, unread.line) if part)
        what = f"`{unread.path}` at {place}" if unread.path else place
        yield _cannot_tell(old, new, f"while {what} is not resolved", f"{unread.message} {unread.fix}".strip())
    if old.uninterpreted != new.uninterpreted:
        yield _cannot_tell(old, new, "as it edits a template, a digest, the target cluster or the values' source")


def _cannot_tell(old: Config, new: Config, why: str, fix: str = "") -> Risk:
    message = f"What this change does cannot be told {why}. It may evict GPU workloads."
    evidence = [{**config.values, "guard": None} for config in (old, new)]
    return hazard("impact-unknown", (), message, evidence, fix, evicts=None)


def _predict(old: Config, new: Config) -> Impact:
    declared = compare_declared_nodes(old, new)
    found = with_rollout_paces(new, changes(declared))
    risks = [
        *machine_risks(old, new),
        *driver_risks_under_rollout(declared, found),
        *karpenter_risks(old, new),
        *plugin_risks(old, new),
        *network_addon_risks(old, new),
        *node_risks_under_rollout(declared, node_risks(declared, found)),
        *install_risks(declared, found),
    ]
    for risk in _possible_risks(old, new):
        if not any(_already_covers(other, risk) for other in risks):
            risks.append(risk)
    risks = [with_advice(new, risk) for risk in risks]
    return Impact(found, tuple(risks), _inferred(declared, found, tuple(risks)))


def _with_network(predicted: Impact, old: Config, new: Config) -> Impact:
    # Imported here, so that a description without the Network Operator does not pay for it.
    from pulumi_gpu_operator.network.predict.changes import unrecorded, workload_changes
    from pulumi_gpu_operator.network.predict.risks import both_drivers_risks, network_risks

    found = tuple(workload_changes(old, new))
    gpu_causes = [path for change in predicted.changes if change.workload.is_driver for path in change.paths]
    risks = (*predicted.risks, *network_risks(old, new), *both_drivers_risks(old, new, gpu_causes))
    inferred = (*predicted.inferred, *unrecorded(old, new)) if found else predicted.inferred
    return replace(predicted, risks=risks, inferred=inferred, network=found)


def _possible_risks(old: Config, new: Config) -> Iterator[Risk]:
    """What would stop jobs on nodes that the old pools do not describe. Only the cluster knows if there are any."""
    possible = compare_possible_nodes(old, new)
    found = tuple(changes(possible))
    on_nodes = node_risks_under_rollout(possible, node_risks(possible, found))
    for risk in (*driver_risks_under_rollout(possible, found), *on_nodes):
        if risk.is_hazard or risk.evicts is not False:
            yield replace(risk, only_if_busy=True)


def _already_covers(first: Risk, second: Risk) -> bool:
    """Whether the first is of the second's kind, and reaches all of its nodes."""
    if (first.finding.rule, first.finding.severity) != (second.finding.rule, second.finding.severity):
        return False
    return all(any(wide.includes(nodes) for wide in first.nodes or ()) for nodes in second.nodes or ())


def _inferred(comparison: Comparison, found: tuple[Change, ...], risks: tuple[Risk, ...]) -> tuple[str, ...]:
    before, after = comparison.old.release.version, comparison.new.release.version
    touched = [change.workload for change in found]
    unrecorded = {
        "a change of release": before != after,
        f"restarts on {after}": before == after and after != _RECORDED and any(change.causes for change in found),
        "changes to NVIDIADrivers": any(workload.spec for workload in touched),
        "a GPUCluster's operands": any(workload.owner.startswith("GPUCluster/") for workload in touched),
        "OpenShift": any(workload.template.site.openshift for workload in touched),
        "OKE's add-ons": "okeAddons" in comparison.new.values,
        "what happens on the GPUs": any(each.finding.rule in _ON_THE_GPUS for each in risks),
    }
    return tuple(what for what, applies in unrecorded.items() if applies)


def _line(change: Change) -> str:
    workload = change.workload
    name = f"{workload.name} ({workload.owner})" if workload.spec else workload.name
    if not change.causes:
        return f"{change.action} {name}"
    pace = f", {change.pace}" if workload.nodes else ""
    return f"{'restart' if change.certain else 'may restart'} {name}{pace}: {', '.join(change.paths)}"


def _with_sorted_keys(value: object) -> object:
    """Puts the keys of every map in one order, whatever their types."""
    if isinstance(value, dict):
        ordered: Tree = {repr(key): _with_sorted_keys(item) for key, item in value.items()}
        return sorted(ordered.items())
    return [_with_sorted_keys(item) for item in value] if isinstance(value, list | tuple) else value
