"""What going from one configuration to another does to the operands, and to the workloads on the GPUs."""

from dataclasses import dataclass

from pulumi_gpu_operator.clouds.oke.predict import network_addon_concerns
from pulumi_gpu_operator.clouds.predict import machine_concerns
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Tree, digest
from pulumi_gpu_operator.fleet.hazards import Concern, hazard
from pulumi_gpu_operator.gpu.predict.changes import Change, changes
from pulumi_gpu_operator.gpu.predict.evictions import driver_concerns
from pulumi_gpu_operator.gpu.predict.existing_nodes import Sides
from pulumi_gpu_operator.gpu.predict.install_changes import install_concerns
from pulumi_gpu_operator.gpu.predict.resource_changes import stranding_concerns

_RECORDED = "v26.3.3"
_ON_THE_GPUS = ("mig-layout-changes", "gpu-mode-changes", "nodes-join-pool", "mps-restarts")


@dataclass(frozen=True)
class Impact:
    changes: tuple[Change, ...] = ()
    concerns: tuple[Concern, ...] = ()
    inferred: tuple[str, ...] = ()
    """What the prediction takes from the operator's source, since it has not been seen on a running operator."""

    @property
    def created(self) -> list[str]:
        return self._names("create")

    @property
    def deleted(self) -> list[str]:
        return self._names("delete")

    @property
    def restarted(self) -> dict[str, list[str]]:
        """The DaemonSets whose pod template changes or may change, each with the settings that cause it."""
        causes: dict[str, dict[str, None]] = {name: {} for name in self._names("restart")}
        for change in self.changes:
            causes.get(change.workload.name, {}).update(dict.fromkeys(change.paths))
        return {name: list(paths) for name, paths in causes.items()}

    @property
    def evicts_gpu_workloads(self) -> bool:
        """Also true where they only may be, and where they lose their driver or their MIG instances."""
        return any(concern.evicts is not False for concern in self.concerns)

    @property
    def nodes_at_a_time(self) -> int | None:
        """The most nodes on which a restarted driver is replaced at once, where that is a known number."""
        paces = [change.pace for change in self.changes if change.pace and change.workload.is_driver]
        counts = [pace.nodes for pace in paces if pace.automatic]
        return max(filter(None, counts), default=None) if None not in counts else None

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
        stopped = [concern for concern in self.concerns if concern.finding.severity == "error"]
        return "change-" + digest(sorted(repr((each.finding.rule, _ordered(each.evidence))) for each in stopped))

    def lines(self) -> list[str]:
        """For people: settings by path, never by value. Empty where no operand or workload is touched."""
        ordered = sorted(
            self.changes, key=lambda change: (not change.workload.is_driver, change.action, change.workload.name)
        )
        lines = [_line(change) for change in ordered]
        if self.evicts_gpu_workloads:
            surely = any(each.evicts for each in self.concerns)
            lines.append(f"GPU workloads {'are' if surely else 'may be'} evicted.")
        elif lines:
            lines.append("No GPU workload is evicted.")
        if lines and self.inferred:
            lines.append(f"Inferred from the operator's source, not recorded: {'; '.join(self.inferred)}.")
        return lines

    def _names(self, action: str) -> list[str]:
        picked = (change.workload for change in self.changes if change.action == action)
        return sorted({workload.name for workload in picked if workload.kind == "DaemonSet"})

    def _findings(self, severity: str) -> list[Finding]:
        return list(dict.fromkeys(each.finding for each in self.concerns if each.finding.severity == severity))


def impact(old: Config, new: Config) -> Impact:
    """Outputs and unknown paths count as values that may have changed."""
    sides = Sides(old.plain(), new.plain())
    try:
        found = tuple(changes(sides))
        concerns = (
            *machine_concerns(sides.old, sides.new),
            *driver_concerns(sides, found),
            *network_addon_concerns(sides.old, sides.new),
            *stranding_concerns(sides, found),
            *install_concerns(sides, found),
        )
    except NotKnown as missing:
        message = f"What this change does cannot be told without {missing.what}. It may evict GPU workloads."
        evidence = [{**side.values, "guard": None} for side in (sides.old, sides.new)]
        return Impact(concerns=(hazard("impact-unknown", (), message, evidence, evicts=None),))
    return Impact(found, concerns, _inferred(sides, found, concerns))


def _inferred(sides: Sides, found: tuple[Change, ...], concerns: tuple[Concern, ...]) -> tuple[str, ...]:
    before, after = sides.old.release.version, sides.new.release.version
    touched = [change.workload for change in found]
    unrecorded = {
        "a change of release": before != after,
        f"restarts on {after}": before == after != _RECORDED and any(change.causes for change in found),
        "changes to NVIDIADrivers": any(workload.spec for workload in touched),
        "a GPUCluster's operands": any(workload.owner.startswith("GPUCluster/") for workload in touched),
        "OpenShift": any(workload.template.site.openshift for workload in touched),
        "OKE's add-ons": "okeAddons" in sides.new.values,
        "what happens on the GPUs": any(each.finding.rule in _ON_THE_GPUS for each in concerns),
    }
    return tuple(what for what, applies in unrecorded.items() if applies)


def _line(change: Change) -> str:
    workload = change.workload
    name = f"{workload.name} ({workload.owner})" if workload.spec else workload.name
    if not change.causes:
        return f"{change.action} {name}"
    pace = f", {change.pace}" if workload.nodes else ""
    return f"{'restart' if change.certain else 'may restart'} {name}{pace}: {', '.join(change.paths)}"


def _ordered(value: object) -> object:
    """With the keys of every map in one order, whatever their types."""
    if isinstance(value, dict):
        ordered: Tree = {repr(key): _ordered(item) for key, item in value.items()}
        return sorted(ordered.items())
    return [_ordered(item) for item in value] if isinstance(value, list | tuple) else value
