"""What the packs hold and say of the defaults, where findings point, and how they are graded."""

import pytest

from pulumi_gpu_operator.core.rules import Rule
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import all_rules, check

PRODUCTION = """
addon-checks-for-nfd addon-pinned cc-devtools-mode cdi-disabled cdi-needs-newer-runtime dra-alpha-gate
driver-branch-ended
driver-branch-not-validated driver-upgrade-too-slow driver-upgrade-too-wide exposed-metrics host-network host-pid
manual-driver-upgrades mixed-mig-strategy mps-is-experimental network-admission-controllers network-cni-defaults
network-operator-affinity network-operator-placement network-operator-sizing network-tolerations-consistent
no-gpu-health nri-not-for-production openshift-supported-route operand-has-no-owner operand-without-resources
operator-undersized plugin-config-varies rollout-too-slow rollout-too-wide scrape-too-often scrape-too-rarely
sriov-resource-prefix sriov-selector-scope sriov-where-needed standalone-dcgm time-slicing-blurs-metrics
unbounded-pod-labels unpinned-image unpinned-release upgrade-loses-work upgrade-waits-for-ever vf-creation-mode
vulnerable-toolkit
"""
AIRGAP = """
driver-needs-packages image-on-public-registry nic-driver-needs-packages stock-repositories-remain
"""


def found(tree, packs=None, **options):
    findings = check(resolve(GpuOperatorArgs.from_tree(tree), **options), packs)
    return [(f.severity, f.rule, f.path) for f in findings if f.was_checked]


@pytest.mark.parametrize(
    ("pack", "ids"), [("production", PRODUCTION), ("airgap", AIRGAP)], ids=["production", "airgap"]
)
def test_rules_outside_baseline(pack, ids):
    assert [rule.id for rule in all_rules().values() if rule.pack == pack] == ids.split()


@pytest.mark.parametrize("version", shipped_versions())
@pytest.mark.parametrize(("origin", "derive"), [("model", True), ("helm", False), ("manifest", False)])
def test_baseline_says_no_more_of_the_defaults_than_their_age(version, origin, derive):
    aged = [] if version == shipped_versions()[-1] else [("info", "release-age", "version")]
    assert found({"version": version}, origin=origin, derive=derive) == aged


def test_baseline_accepts_the_add_ons_defaults():
    assert [finding for finding in found({"okeAddons": {}}) if finding[0] != "info"] == []


UNSIZED = [("operand-without-resources", f"{key}.resources") for key in ("devicePlugin", "toolkit", "dcgmExporter")]
NO_CDI = [("cdi-disabled", "cdi.enabled")]
AT_SCALE = [
    ("driver-upgrade-too-slow", "driver.upgradePolicy.maxParallelUpgrades"),
    ("operator-undersized", "operator.resources.limits.cpu"),
    ("operator-undersized", "operator.resources.limits.memory"),
    ("rollout-too-slow", "daemonsets.rollingUpdate.maxUnavailable"),
    ("scrape-too-often", "dcgmExporter.serviceMonitor.interval"),
]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ({}, [("unpinned-release", "version")]),
        ({"version": "v26.7.0"}, []),
        ({"version": "v26.7.0", "pools": [{"name": "a", "nodes": 1000}]}, AT_SCALE),
        ({"version": "v26.3.3"}, []),
        ({"version": "v25.10.1"}, [("vulnerable-toolkit", "toolkit.version")]),
        ({"version": "v25.3.4"}, [*NO_CDI, ("vulnerable-toolkit", "toolkit.version")]),
        ({"version": "v24.9.2"}, [*NO_CDI, ("vulnerable-toolkit", "toolkit.version")]),
        ({"version": "v24.6.2"}, [*NO_CDI, ("vulnerable-toolkit", "toolkit.version")]),
    ],
)
def test_what_production_says_of_the_defaults(tree, expected):
    assert sorted(found(tree, ["production"])) == sorted(("warning", *pair) for pair in UNSIZED + expected)


BAD = {"version": "580"}
PICKED = [{"name": name, "nodeSelector": {"pool": name}} for name in "ab"]


@pytest.mark.parametrize(
    ("tree", "paths"),
    [
        ({"driver": BAD}, ["driver.version"]),
        ({"driver": BAD, "nvidiaDrivers": PICKED}, ["driver.version"]),
        ({"nvidiaDrivers": [PICKED[0], PICKED[1] | BAD]}, ["nvidiaDrivers[1].version"]),
        (
            {"driver": BAD, "nvidiaDrivers": [PICKED[0], PICKED[1] | BAD]},
            ["driver.version", "nvidiaDrivers[1].version"],
        ),
        ({"pools": [{"name": "a"}, {"name": "b", "driver": BAD}]}, ["pools[1].driver.version"]),
        ({"driver": BAD, "pools": [{"name": "a", "driver": {"args": []}}, {"name": "b"}]}, ["driver.version"]),
    ],
)
def test_a_drivers_finding_points_once_at_what_the_user_wrote(tree, paths):
    assert [path for _, rule, path in found(tree) if rule == "branch-needs-precompiled"] == paths


def test_a_driver_is_judged_against_its_own_pools_only():
    pools = [
        {"name": "a", "os": "ubuntu24.04", "driver": {"gdrcopy": {"enabled": True}}},
        {"name": "b", "os": "rocky9.5"},
    ]
    assert [finding for finding in found({"pools": pools}) if finding[0] == "error"] == []
    pools[1]["driver"] = pools[0]["driver"]
    assert ("error", "sidecar-unsupported-os", "pools[1].driver.gdrcopy.enabled") in found({"pools": pools})


def test_a_wrong_setting_is_not_judged_by_its_default_in_the_drivers_that_inherit_it():
    tree = {"driver": {"usePrecompiled": True, "useNvidiaDriverCRD": True}}
    assert ("error", "precompiled-needs-branch", "driver.version") in found(tree)
    assert found(tree, unknown=[("driver", "version")]) == []


def test_waivers_and_severities():
    tree = {"version": "v26.7.0", "toolkit": {"args": ["a"]}, "gds": {"enabled": True, "args": ["a"]}}
    waiver = {"rule": "setting-never-read", "reason": "kept for a fork"}
    assert found(tree | {"checks": {"waivers": [waiver]}}) == []
    checks = {"waivers": [waiver | {"path": "toolkit"}], "severities": {"setting-never-read": "error"}}
    assert found(tree | {"checks": checks}) == [("error", "setting-never-read", "gds.args")]


def test_a_rule_that_was_not_checked_is_never_an_error():
    findings = check(resolve({"checks": {"severities": {"duplicate-nfd": "error"}}}))
    assert [(f.severity, f.was_checked) for f in findings if f.rule == "duplicate-nfd"] == [("info", False)]


@pytest.mark.parametrize(("mirror", "applies"), [({"registry": "example.com"}, True), ({"pullSecrets": ["a"]}, False)])
def test_a_mirror_that_moves_images_brings_airgap(mirror, applies):
    assert any(all_rules()[rule].pack == "airgap" for _, rule, _ in found({"mirror": mirror})) is applies


@pytest.mark.parametrize(("driver", "severity"), [({}, "error"), ({"repository": "example.com/ours"}, "warning")])
def test_a_mirror_has_only_nvidias_tags_but_a_registry_of_your_own_may_have_more(driver, severity):
    tree = {"mirror": {"registry": "example.com"}, "driver": driver, "pools": [{"name": "a", "os": "debian13"}]}
    assert (severity, "no-driver-image-for-os") in [finding[:2] for finding in found(tree)]


@pytest.mark.parametrize(("timeout", "severity"), [("10s", "warning"), ("5s", "error")])
def test_a_newer_charts_default_left_in_values_is_harmless(timeout, severity):
    tree = {"version": "v26.3.3", "dcgmExporter": {"serviceMonitor": {"scrapeTimeout": timeout}}}
    assert found(tree, origin="helm")[0][:2] == (severity, "field-newer-than-release")


def test_a_rule_that_crashes_is_an_error_and_the_others_still_run(monkeypatch, rules_may_not_crash):
    def broken(config):
        raise KeyError("hunter-two")

    monkeypatch.setattr(Rule, "crashed", rules_may_not_crash)
    rules = {**all_rules(), "duplicate-nfd": all_rules()["duplicate-nfd"]._replace(judge=broken)}
    monkeypatch.setattr("pulumi_gpu_operator.stack.rules.all_rules", lambda *_: rules)
    settings = {"driver": {"version": "580.126.20-ubuntu24.04"}}

    errors = {f.rule: f.message for f in check(resolve(settings)) if f.severity == "error"}
    assert errors.keys() == {"duplicate-nfd", "os-suffix-in-version"}
    assert "KeyError at test_packs.py" in errors["duplicate-nfd"]
    assert "hunter-two" not in errors["duplicate-nfd"]

    waived = {"checks": {"waivers": [{"rule": "duplicate-nfd", "reason": "It crashes."}]}}
    assert [f.rule for f in check(resolve(settings | waived)) if f.severity == "error"] == ["os-suffix-in-version"]


@pytest.mark.parametrize("version", ["v25.10.0", "v26.1.2", "v26.4.1"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"platform": "oke"},
        {"version": "v25.3.4", "driver": {"kernelModuleType": "proprietary"}},
        {"cluster": {"installed": {"mofed": "host"}}},
        {"mirror": {"registry": "r.example"}, "proxy": {"https": "http://proxy.example:3128"}},
    ],
    ids=str,
)
def test_a_fabric_alone_draws_no_finding_on_the_network(settings, version):
    pools = [
        {"name": "a", "gpu": "H100-80GB", "taints": ["a=b:NoSchedule"], "fabric": {"type": "infiniband"}},
        {"name": "b", "gpu": "V100-16GB", "os": "rhel8.10", "fabric": {"type": "roce"}},
        {"name": "c", "gpu": "L4", "taints": ["c:NoSchedule"]},
    ]
    for chosen in (pools[:1], pools):
        tree = {**settings, "pools": chosen, "networkOperator": {"version": version}}
        findings = check(resolve(GpuOperatorArgs.from_tree(tree)))
        assert [f for f in findings if f.rule.startswith(("nic-", "network-", "rdma-", "nfd-hides"))] == []
