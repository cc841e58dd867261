"""What NVIDIA's Network Operator did with each recorded input, against what `gpuop check` says of it."""

import json
from functools import cache

import pytest

from harness.reference import REFERENCE, needs_reference

pytestmark = needs_reference
NFD = "feature.node.kubernetes.io/"

# Each bad input, with the finding that names its cause.
BAD_INPUTS = """
other-policy-name error nic-policy-name
no-image error nic-image-incomplete
no-repository error nic-image-incomplete
removed-field-ipamPlugin error unknown-field
old-helm-style-deploy-false error unknown-field
repository-with-scheme error nic-image-incomplete
driver-version-latest error nic-driver-version
driver-version-with-os-suffix error nic-driver-version
driver-takes-global-version error nic-driver-version
driver-global-version-is-a-doca-one warning nic-driver-version
precompiled-with-global-repository error nic-driver-repository-inherited
safe-load-without-auto-upgrade error nic-safe-load-idle
missing-repo-configmap info nic-config-map-missing
cert-config-on-rocky error nic-driver-files-unusable
same-configmap-for-certs-and-repos error nic-driver-files-unusable
two-architectures-one-kernel error nic-driver-two-architectures
no-nic-node warning nic-policy-without-nodes
class-prefixed-nic-label warning nic-label-missing
rdma-no-config error nic-plugin-without-config
rdma-config-not-json error nic-plugin-config-unreadable
rdma-config-with-apostrophe error nic-plugin-config-unreadable
rdma-no-selector error nic-resource-invalid
rdma-no-hca-max error nic-resource-invalid
rdma-prefix-without-dot warning nic-resource-prefix
rdma-with-sriov-selector error nic-resource-invalid
sriov-name-with-dash error nic-resource-invalid
resources-unknown-container error nic-container-unknown
toleration-exists-with-value error invalid-toleration
guid-range-reversed error nic-guid-range
nv-ipam-webhook-without-cert-manager error nic-webhook-needs-cert-manager
telemetry-missing-configmap info nic-config-map-missing
driver-in-both-policy-kinds error nic-policies-overlap
node-policies-overlap error nic-policies-overlap
node-policy-relies-on-global error nic-image-incomplete
node-policy-name-of-40 error nic-policy-name
node-policy-matches-nothing warning nic-policy-without-nodes
macvlan-ipam-not-json error nic-network-unusable
ipoib-no-master error nic-network-unusable
host-device-foreign-prefix error nic-network-resource
host-device-no-namespace error nic-network-unusable
"""
EXPECTED = {name: tuple(finding) for name, *finding in map(str.split, BAD_INPUTS.strip().splitlines())}
# No file tells what a registry holds, which label a node lacks, or which namespaces exist.
NOT_IN_ANY_FILE = {"precompiled-missing-for-one-kernel", "one-node-without-kernel-label", "macvlan-namespace-absent"}


@cache
def recorded(section):
    recording = json.loads((REFERENCE / "recordings" / "network-operator.json").read_text())
    return {entry["name"]: entry["input"] for entry in recording[section]}


def as_pool(name, node):
    labels = node["labels"]
    return {
        "name": name,
        "os": labels[f"{NFD}system-os_release.ID"] + labels[f"{NFD}system-os_release.VERSION_ID"],
        "kernel": labels[f"{NFD}kernel-version.full"],
        "labels": {"pool": "other", **labels},
        "taints": [f"{each['key']}={each['value']}:{each['effect']}" for each in node.get("taints", [])],
    }


@pytest.fixture
def check(gpuop, write):
    def check(given):
        nodes = given.get("nodes", {}).items()
        pools = [as_pool(name, node) for name, node in nodes if any("15b3" in key for key in node["labels"])]
        facts = {"pools": pools or [{"name": "nic", "nodes": 0}], "cluster": {"installed": {"certManager": False}}}
        declared, *files = write(*map(json.dumps, (facts, *given["objects"])))
        result = gpuop("check", *files, "--facts", declared, "--format=json")
        findings = json.loads(result.stdout)["findings"]
        return [(each["severity"], each["rule"]) for each in findings if not each["message"].startswith("Not checked")]

    return check


def test_every_bad_input_is_accounted_for():
    assert recorded("badInputs").keys() == EXPECTED.keys() | NOT_IN_ANY_FILE


@pytest.mark.parametrize("name", EXPECTED)
def test_a_bad_input_gets_the_finding_for_its_cause_and_no_other_error(check, name):
    found = check(recorded("badInputs")[name])
    assert EXPECTED[name] in found
    assert {each for each in found if each[0] == "error"} <= {EXPECTED[name]}


def test_no_scenario_that_worked_has_an_error(check):
    errors = {
        name: sorted({rule for severity, rule in check(given) if severity == "error"})
        for name, given in (recorded("scenarios") | recorded("cases")).items()
    }
    assert {name: rules for name, rules in errors.items() if rules} == {
        "taint-not-tolerated": ["nic-taint-not-tolerated"],
        "driver-digest": ["nic-driver-digest"],
    }
