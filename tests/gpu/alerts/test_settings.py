"""What `alerts` and `extraMetrics` make of the exporter's list, and the objects that go to the cluster."""

import csv
import re

import pytest

from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.gpu.resolve.metrics import METRICS_FILE
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

UTIL, CLOCK, FAN = "DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_SM_CLOCK", "DCGM_FI_DEV_FAN_SPEED"
FACTS = {"cluster": {"installed": {"prometheusOperator": True}}, "pools": [{"name": "all", "gpusPerNode": 8}]}


def configure(**settings):
    return resolve(GpuOperatorArgs.from_tree(settings))


def fields(config):
    return [row[0] for row in csv.reader(config[METRICS_FILE].splitlines())]


def notable(config):
    return {finding.rule for finding in check(config) if finding.severity != "info"}


@pytest.mark.parametrize("version", shipped_versions())
def test_every_release_exports_what_its_alerts_read_and_restarts_only_the_exporter(version):
    before, after = configure(version=version, **FACTS), configure(version=version, alerts={}, **FACTS)
    rule = next(item for item in render.objects(after) if item["kind"] == "PrometheusRule")
    assert {UTIL, *re.findall(r"DCGM_[A-Z_]+", str(rule))} <= set(fields(after))
    assert len(set(fields(after))) == len(fields(after))
    assert notable(after) == notable(before)
    change = impact(before, after)
    assert list(change.restarted) == ["nvidia-dcgm-exporter"] and not change.evicts_gpu_workloads


def test_metrics_replace_the_defaults_and_extra_metrics_join_them():
    assert fields(configure(dcgmExporter={"metrics": [{"field": UTIL}]})) == [UTIL]
    extra = [{"field": FAN, "help": 'Fan, in "percent"'}, {"field": UTIL}, {"field": FAN}]
    added = fields(configure(dcgmExporter={"extraMetrics": extra}))
    assert (len(added), added[-1]) == (27, FAN) and {UTIL, CLOCK} < set(added)
    assert len(fields(configure(version="v25.3.2", dcgmExporter={"extraMetrics": extra}))) == 26
    assert fields(configure(dcgmExporter={"metrics": [{"field": UTIL}], "extraMetrics": extra})) == [UTIL, FAN]


def test_alerts_add_only_what_they_read_to_a_list_of_the_users():
    file = {"dcgm-metrics.csv": f"{UTIL}, gauge, use\n# DCGM_EXP_XID_ERRORS_COUNT, gauge, off"}
    listed = fields(configure(alerts={"without": ["GpuThrottled"]}, dcgmExporter={"config": {"data": file}}))
    assert {UTIL, "DCGM_EXP_XID_ERRORS_COUNT"} < set(listed)
    assert not {CLOCK, "DCGM_EXP_CLOCK_EVENTS_COUNT"} & set(listed)


def test_a_config_map_that_is_only_named_is_never_written():
    objects = render.objects(configure(alerts={}, dcgmExporter={"config": {"name": "theirs"}}))
    assert "theirs" not in [item["metadata"]["name"] for item in objects]


def test_alerts_that_are_switched_off_leave_no_trace():
    assert configure(alerts={"enabled": False, "labels": {"a": "b"}}).values == configure().values


@needs_reference
def test_an_api_server_with_the_real_crds_accepts_the_objects(cluster):
    crds = REFERENCE / "upstream/neighbours/prometheus-operator"
    cluster.kubectl("apply", "--server-side", f"--filename={crds}")
    cluster.kubectl("wait", "--for=condition=Established", f"--filename={crds}")
    for version, monitors in (("v26.7.0", []), ("v26.3.3", ["ServiceMonitor"])):
        config = configure(version=version, alerts={"labels": {"release": "kps"}}, **FACTS)
        objects = render.objects(config)
        cluster.apply([*render.crds(config), *objects])
        monitoring = [item for item in objects if item["apiVersion"].startswith("monitoring.")]
        assert [item["kind"] for item in monitoring] == ["PrometheusRule", *monitors]
        for item in monitoring:
            live = cluster.get(item["kind"], item["metadata"]["name"], "gpu-operator")
            assert live["spec"] == item["spec"] and live["metadata"]["labels"]["release"] == "kps"
        monitor = cluster.get("clusterpolicy", "cluster-policy")["spec"]["dcgmExporter"]["serviceMonitor"]
        assert monitor["enabled"] and monitor["additionalLabels"] == {"release": "kps"}
