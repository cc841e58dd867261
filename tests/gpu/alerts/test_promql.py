"""Prometheus itself evaluates the rules, on series in the exporter's form. There is one sample a minute."""

import json
import subprocess
from typing import NamedTuple, get_args

import pytest
import yaml

from pulumi_gpu_operator.gpu.model.alerts import AlertName
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

TARGET = {"job": "nvidia-dcgm-exporter", "instance": "10.0.0.1:9400"}
XID, CLOCK, USED = "DCGM_EXP_XID_ERRORS_COUNT", "DCGM_EXP_CLOCK_EVENTS_COUNT", "DCGM_FI_DEV_FB_USED"
ECC, WIDTH = "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", "DCGM_FI_DEV_PCIE_LINK_WIDTH"
RECOVERY, CRC = (f"DCGM_FI_DEV_NVLINK_{kind}_ERROR_COUNT_TOTAL" for kind in ("RECOVERY", "CRC_FLIT"))
FAILED, PENDING = "DCGM_FI_DEV_ROW_REMAP_FAILURE", "DCGM_FI_DEV_ROW_REMAP_PENDING"
# Old errors stand in the counters, as they do on any GPU that has run for long.
HEALTHY = {XID: 0, CLOCK: 0, USED: 512, ECC: 1, FAILED: 0, PENDING: 0, RECOVERY: 2, CRC: 90000, WIDTH: 16}
HEALTHY |= {"DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH": 16, "DCGM_FI_DEV_XID_ERRORS": 79}
GPU, NODE = {"UUID": "GPU-0", "node": "a.b"}, {"node": "a.b"}
EIGHT = {"name": "big", "gpusPerNode": 8}


class Scene:
    """A node with two GPUs, whole or split in three, whose series a case then edits."""

    def __init__(self, spelling, mig, minutes):
        self._spelling, self._minutes, self.series = spelling, minutes, {}
        self._instances = (
            [{"GPU_I_ID": str(number), "GPU_I_PROFILE": "2g.20gb"} for number in range(3)] if mig else [{}]
        )
        for gpu in (0, 1):
            for name, value in HEALTHY.items():
                self.gpu(name, lambda _, value=value: value, gpu)
        self.other("up", lambda _: 1, **TARGET, **NODE)
        self.other("gpu_operator_gpu_nodes_total", lambda _: 1)
        for state, value in {"failed": 0, "in_progress": 0, "done": 1}.items():
            self.upgrades(state, lambda _, value=value: value)

    def gpu(self, name, values, gpu=0, **labels):
        for instance in self._instances:
            self.other(name, values, UUID=f"GPU-{gpu}", **{self._spelling: "a.b"}, **TARGET, **instance, **labels)

    def upgrades(self, state, values):
        self.other(f"gpu_operator_nodes_upgrades_{state}", values)

    def other(self, name, values, **labels):
        """`values` gives each minute's sample, or None where the series is absent."""
        samples = [values(minute) for minute in range(self._minutes + 1)]
        self.series[labelled(name, labels)] = " ".join("stale" if each is None else str(each) for each in samples)


def labelled(name, labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in sorted(labels.items())) + "}"


def during(first, last, value, otherwise=None):
    return lambda minute: value if first <= minute < last else otherwise


def xid(*codes):
    def edit(scene):
        scene.gpu(XID, during(20, 25, None, 0))
        for code in codes:
            scene.gpu(XID, during(20, 25, 1), xid=code)

    return edit


def ecc_error_that_ends_the_pod(scene):
    scene.gpu(ECC, during(0, 20, None, 2))
    scene.gpu(ECC, during(0, 20, 1), exported_pod="train")


def new_pod(scene):
    for name, value in HEALTHY.items():
        scene.gpu(name, during(20, 60, None, value))
        scene.gpu(name, during(20, 60, value), pod="train", namespace="team")


def replaced_card(scene):
    scene.gpu(USED, during(0, 20, 1))
    scene.gpu(USED, during(0, 20, None, 1), gpu=2)


def no_gpus(scene):
    for gpu in (0, 1):
        scene.gpu(USED, during(20, 70, None, 1), gpu)


def no_target(nodes):
    def edit(scene):
        scene.other("up", during(20, 70, None, 1), **TARGET, **NODE)
        scene.other("gpu_operator_gpu_nodes_total", during(20, 70, nodes, 1))

    return edit


def slow_upgrade(scene):
    scene.upgrades("in_progress", lambda _: 1)
    scene.upgrades("done", lambda minute: minute // 60)


def lost_gpu(scene):
    scene.gpu(USED, during(20, 70, None, 1))


class Case(NamedTuple):
    edit: object
    firing: tuple = ()
    """Each alert's name, severity and other labels."""
    minute: int = 45


def fires(name, severity, edit, labels=GPU, minute=45):
    return Case(edit, ((name, severity, labels),), minute)


def setting(name, values, **labels):
    return lambda scene: scene.gpu(name, values, **labels)


CASES = {
    "healthy": Case(lambda _: None),
    "off the bus": fires("GpuNeedsReboot", "critical", xid(79), GPU | {"xid": "79"}),
    "62 with a 45 after it": fires("GpuNeedsReset", "critical", xid(62, 45), GPU | {"xid": "62"}),
    "109, which the device plugin ignores": fires("GpuNeedsReset", "critical", xid(109), GPU | {"xid": "109"}),
    "an NVLink code": fires("GpuXidToInvestigate", "warning", xid(145), GPU | {"xid": "145"}),
    "a new code": fires("GpuXidToInvestigate", "warning", xid(179), GPU | {"xid": "179"}),
    "an application's faults": Case(xid(13, 31, 43, 45, 68, 94)),
    "ECC": fires("GpuUncorrectableEcc", "critical", ecc_error_that_ends_the_pod),
    "a counter that starts again": Case(setting(ECC, during(0, 20, 1, 0))),
    "a pod comes and goes": Case(new_pod),
    "remap failed": fires("GpuRowRemapFailed", "critical", setting(FAILED, during(20, 70, 1, 0))),
    "remap pending": fires("GpuRowRemapPending", "warning", setting(PENDING, during(20, 70, 1, 0))),
    "link recovery": fires("GpuNvlinkErrors", "warning", setting(RECOVERY, during(0, 20, 2, 3))),
    "many checksum errors": fires(
        "GpuNvlinkErrors", "warning", setting(CRC, lambda minute: max(20, min(minute, 70)) * 9000)
    ),
    # Summed over three MIG instances, these would be too many.
    "few checksum errors": Case(setting(CRC, lambda minute: minute * 3000)),
    "narrow link": fires("GpuPcieLinkNarrow", "warning", setting(WIDTH, during(20, 70, 8, 16))),
    "hot": fires(
        "GpuThrottled",
        "warning",
        setting(CLOCK, during(20, 70, 9), clock_event="hw_thermal"),
        GPU | {"clock_event": "hw_thermal"},
    ),
    "at its power cap": Case(setting(CLOCK, during(20, 70, 9), clock_event="power_cap")),
    "lost": Case(lost_gpu, (("GpuDisappeared", "critical", GPU), ("GpuCountTooLow", "critical", NODE))),
    "replaced": Case(replaced_card),
    "silent": fires("GpuExporterSilent", "warning", no_gpus, NODE | {"instance": TARGET["instance"]}),
    "not scraped": fires("GpuExporterNotScraped", "warning", no_target(1), {}, 60),
    "scaled to zero": Case(no_target(0), minute=60),
    "upgrade failed": fires(
        "GpuDriverUpgradeFailed", "warning", lambda s: s.upgrades("failed", during(20, 70, 1, 0)), {}
    ),
    "upgrade stalled": fires(
        "GpuDriverUpgradeStalled", "warning", lambda s: s.upgrades("in_progress", during(20, 200, 1, 0)), {}, 150
    ),
    "upgrade slow": Case(slow_upgrade, minute=200),
}


def rules(settings):
    objects = render.objects(resolve(GpuOperatorArgs.from_tree({"alerts": {}, **settings})))
    return next(item["spec"] for item in objects if item["kind"] == "PrometheusRule")


def expecting(minute, firing):
    """Exactly these alerts, so that every case also shows all the others quiet."""
    samples = [
        {"labels": labelled("ALERTS", {"alertname": name, "alertstate": "firing", "severity": severity, **labels})}
        for name, severity, labels in firing
    ]
    query = 'ALERTS{alertstate="firing"}'
    return {"expr": query, "eval_time": f"{minute}m", "exp_samples": [each | {"value": 1} for each in samples]}


def evaluate(promtool, folder, spec, tests):
    groups = [
        {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": series, "values": values} for series, values in scene.series.items()],
            "promql_expr_test": expectations,
        }
        for name, scene, expectations in tests
    ]
    (folder / "rules.yaml").write_text(yaml.safe_dump(spec))
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": "5m", "tests": groups}
    (folder / "tests.json").write_text(json.dumps(suite))
    for arguments in (("check", "rules", "rules.yaml"), ("test", "rules", "tests.json")):
        run = subprocess.run([promtool, *arguments], cwd=folder, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr


def test_every_alert_has_a_case():
    covered = {name for case in CASES.values() for name, _, _ in case.firing}
    rendered = {rule["alert"] for rule in rules({"pools": [EIGHT]})["groups"][0]["rules"]}
    assert covered == rendered == set(get_args(AlertName))


@pytest.mark.parametrize("mig", [False, True], ids=["whole", "mig"])
@pytest.mark.parametrize(("version", "spelling"), [("v26.3.3", "Hostname"), ("v26.7.0", "hostname")])
def test_each_alert_fires_clears_and_is_otherwise_quiet(promtool, tmp_path, version, spelling, mig):
    tests = []
    for name, case in CASES.items():
        case.edit(scene := Scene(spelling, mig, case.minute + 60))
        quiet = [expecting(minute, ()) for minute in (15, case.minute + 60)]
        tests.append((name, scene, [expecting(case.minute, case.firing), *quiet]))
    evaluate(promtool, tmp_path, rules({"version": version, "pools": [{"name": "all", "gpusPerNode": 2}]}), tests)


@pytest.mark.parametrize(
    ("members", "is_member"),
    [
        ({"nodeNames": ["a.b"]}, True),
        ({"nodeNames": ["axb", "a"]}, False),
        ({"nodeSelector": {"example.com/nodeGroup": "big"}}, True),
        ({"nodeSelector": {"example.com/nodeGroup": "other"}}, False),
    ],
)
def test_a_node_is_held_to_its_own_pools_count(promtool, tmp_path, members, is_member):
    scene = Scene("hostname", mig=True, minutes=20)
    scene.other("kube_node_labels", lambda _: 1, label_example_com_node_group="big", **NODE)
    alerts = {"warning": ["GpuCountTooLow"], "alertLabels": {"team": "{{ml}}"}}
    spec = rules({"alerts": alerts, "pools": [{"name": "small", "gpusPerNode": 2}, EIGHT | members]})
    firing = [("GpuCountTooLow", "warning", NODE | {"team": "{{ml}}"})] if is_member else []
    evaluate(promtool, tmp_path, spec, [("count", scene, [expecting(20, firing)])])
