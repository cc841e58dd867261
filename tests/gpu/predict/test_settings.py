"""Every setting either reaches some pod or is declared not to, so a new field cannot be forgotten."""

from fnmatch import fnmatchcase

import pytest

from gpu.predict.samples import DRIVER_EXTRAS, EVERYTHING, another, settings
from pulumi_gpu_operator.core.tree import copied, dotted, get, merge, put
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec
from pulumi_gpu_operator.gpu.releases import shipped_release
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.resolve import resolve

INERT = {
    "configures another object": "psa.* dcgmExporter.service* operator.metrics.* migManager.config.default",
    "paces a rollout": "daemonsets.updateStrategy daemonsets.rollingUpdate.* *.upgradePolicy",
    "is accepted and never read": "psp.* dcgm.hostPort operator.defaultRuntime operator.labels operator.annotations"
    " toolkit.args *gds.args *gdrcopy.args nvidiaDrivers*.gds.imagePullPolicy nvidiaDrivers*.nodeAffinity"
    " operator.initContainer.imagePullSecrets",
    "names a probe that the container lacks": "*.livenessProbe.* *.readinessProbe.*",
    "chooses nodes, and no template": "nvidiaDrivers*.default",
}
OLD = {"version": "v24.9.2", "platform": "openshift"}
BASELINES = {
    ClusterPolicySpec: [
        EVERYTHING,
        merge(EVERYTHING, {"version": "v26.3.3", "sandboxWorkloads": {"mode": "kata"}}),
        merge(OLD, {"cdi": {"enabled": True}}),
    ],
    GpuClusterSpec: [
        {
            "policyKind": "GPUCluster",
            "driver": {"enabled": False},
            "dcgm": {"enabled": True},
            "dcgmExporter": EVERYTHING["dcgmExporter"],
        }
    ],
    NvidiaDriverArgs: [merge(extras, {"nvidiaDrivers": [{"name": "all"}]}) for extras in (DRIVER_EXTRAS, OLD)],
}


def changes_a_workload(baseline, path, shape):
    old, tree = resolve(baseline), copied(baseline)
    put(tree, path, another(path, shape, get(old.values, path)))
    return bool(impact(old, resolve(tree)).changes)


@pytest.mark.parametrize("model", BASELINES)
def test_each_setting_is_consumed_or_declared_inert(model):
    patterns = " ".join(INERT.values()).split()
    if model is GpuClusterSpec:
        patterns.append("daemonsets.podSecurityContext")
    above = ("nvidiaDrivers", 0) if model is NvidiaDriverArgs else ()
    every = dict(settings(model, shipped_release(), above))

    unread = {
        dotted(path)
        for path, shape in every.items()
        if not any(changes_a_workload(baseline, path, shape) for baseline in BASELINES[model])
    }

    declared = {dotted(path) for path in every if any(fnmatchcase(dotted(path), pattern) for pattern in patterns)}
    assert unread == declared
