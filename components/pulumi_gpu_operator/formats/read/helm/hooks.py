"""The switches of the chart's hook Jobs, which this library does not run."""

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import get, put
from pulumi_gpu_operator.formats.read.conform import plain
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu import chart as chart

from .values import Values


def read_hooks(values: Values) -> None:
    release = values.reading.release
    upgrade_key, cleanup_key, prune_key = chart.HOOK_KEYS
    usual = {upgrade_key: release.has(behaviours.CHART_UPGRADES_CRDS), cleanup_key: False, prune_key: True}
    chosen = {key: values.switch(key, default) for key, default in usual.items()}
    for key, value in chosen.items():
        if value is not UNKNOWN and value != usual[key]:
            put(values.reading.chart_only, key, value)
    here = "It has no effect on the objects made here:"
    if upgrade_key in values.own and chosen[upgrade_key] is False:
        message = f"Helm will not update the CRDs, so an upgrade fails on new fields. {here} they include the CRDs."
        values.report("helm-hook", "warning", upgrade_key, message, "Apply the new CRDs before each `helm upgrade`.")
    elif upgrade_key in values.own:
        values.report("helm-hook", "info", upgrade_key, f"{here} they include the CRDs, which need no Job.")
    if chosen[cleanup_key] is True:
        deleted = "the CRDs of ClusterPolicy, NVIDIADriver and NFD, with every object of those kinds, whoever made it"
        if release.has(behaviours.CHART_CLEANS_ONLY_POLICY_CRD):
            deleted = "the ClusterPolicy's CRD. Those of NVIDIADriver and NFD stay"
        deleted += ". GPUCluster's goes too, and ComputeDomain's stay" if release.has(behaviours.GPU_CLUSTER) else ""
        message = f"`helm uninstall` deletes {deleted}. {here} see `onDestroy`."
        values.report("helm-hook", "warning", cleanup_key, message)
    if chosen[prune_key] is False:
        values.report("helm-hook", "info", prune_key, f"{here} see `onDestroy`.")
    selects = plain(get(values.settings, ("operator", "nodeSelector", "kubernetes.io/os")))
    if selects and release.has(behaviours.CHART_UPGRADE_HOOK_RUNS_ANYWHERE) and chosen[upgrade_key] is True:
        message = "This chart does not give it to the Job that upgrades the CRDs, which hangs on a Windows node."
        values.report("helm-hook", "warning", "operator.nodeSelector", message, "Taint those nodes, or use v26.7.")
