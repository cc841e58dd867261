"""No false alarms: every error that `baseline` raises on real users' files is listed here, with why it is one."""

import json

import pytest
from click.testing import CliRunner

from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.gpu.releases import shipped_release

pytestmark = needs_reference

# A copy of old defaults keeps the validator's name, which has no tags from v25.10.
OLD_VALIDATOR = ("image-retired", "validator.image", "25.10", "99")
# The chart's own values forbid a driver manager before v0.6.4.
OLD_MANAGER = ("driver-manager-too-old", "driver.manager.version")
RELABELING = "dcgmExporter.serviceMonitor.relabelings[0]"

# For each file: the rule and the path, and the first and last series where that is not all.
ERRORS = {
    "aicr-base": [
        # The exporter mounts a ConfigMap that nothing in the file creates.
        ("config-not-created", "dcgmExporter.config.create"),
        # One level too high, so upgrades go one node at a time and not five.
        ("ignored-key", "driver.maxParallelUpgrades"),
    ],
    # NFD is pulled from the internet all the same.
    "airgap-guide-nfd-wrong-key": [("ignored-key", "nfd.repository"), ("ignored-key", "nfd.version")],
    # A chat program made a link of the key, and the API server refuses the pods.
    "airgap-question": [
        ("invalid-value", f"node-feature-discovery.{role}.tolerations[1].key") for role in ("gc", "master", "worker")
    ],
    "airgap-zarf-full-copy": [OLD_VALIDATOR],
    # A <PLACEHOLDER> is no label value, so the operands' DaemonSets are refused.
    "argo-cost-labels": [("invalid-value", "daemonsets.labels.cg-devx.metadata.owner")],
    # An interval of 1s is below the timeout of 10s that this release adds.
    "device-plugin-chart-keys-dcgm-csv": [
        ("scrape-timeout-above-interval", "dcgmExporter.serviceMonitor.interval", "26.7", "99")
    ],
    # The older chart installs a ClusterPolicy instead.
    "dra-gpucluster": [
        ("ignored-key", key, "0", "26.3") for key in ("clusterPolicy.deployCR", "draDriver", "gpuCluster.deployCR")
    ],
    "full-copy-v24": [OLD_VALIDATOR],
    # The CRD refuses the layout's name, and no GPU is shared.
    "mig-and-time-slicing-top-level": [("invalid-value", "migManager.config.default"), ("ignored-key", "timeSlicing")],
    # The plugin mounts a ConfigMap that nothing in the file creates.
    "mps-data-as-map": [("config-not-created", "devicePlugin.config.data")],
    "oke-rdma-full-copy": [OLD_VALIDATOR, OLD_MANAGER],
    # Prometheus' spellings are pruned, which leaves a `replace` with no target.
    "rancher-time-slicing": [
        *(("ignored-key", f"{RELABELING}.{key}") for key in ("source_labels", "target_label")),
        ("relabeling-needs-target", RELABELING),
    ],
    "umbrella-three-charts-full-copy": [("image-retired", "gpu-operator.validator.image")],
    # NFD's chart once took its configuration as text, and now renders that as one quoted string.
    "vendored-chart-v1-8": [
        OLD_VALIDATOR,
        OLD_MANAGER,
        ("nfd-config-is-a-map", "node-feature-discovery.worker.config"),
    ],
}


def errors(file, *options):
    result = CliRunner().invoke(gpuop, ["check", str(file), "--format", "json", *options], catch_exceptions=False)
    return {(f["rule"], f["path"]) for f in json.loads(result.stdout)["findings"] if f["severity"] == "error"}


def expected(name, version):
    release = shipped_release(version)
    rows = (row if len(row) == 4 else (*row, "0", "99") for row in ERRORS.get(name, []))
    return {(rule, path) for rule, path, first, last in rows if release.since(first) and release.until(last)}


@pytest.mark.parametrize(
    "render", sorted(REFERENCE.glob("cases/values/*/v2*.yaml")), ids=lambda file: f"{file.parent.name}-{file.stem}"
)
def test_values(render):
    assert errors(render.with_name("values.yaml"), "--release", render.stem) == expected(
        render.parent.name, render.stem
    )


@pytest.mark.parametrize("file", sorted(REFERENCE.glob("cases/manifests/*.yaml")), ids=lambda file: file.stem)
def test_manifests(file):
    assert errors(file) == set()
