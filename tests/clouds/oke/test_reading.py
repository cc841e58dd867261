"""From the add-ons' arguments back to the model, and through the command."""

import base64
import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from pulumi_gpu_operator.cli.app import gpuop as command
from pulumi_gpu_operator.clouds.oke.addon_facts import ADDONS
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import put
from pulumi_gpu_operator.formats.read import Reading
from pulumi_gpu_operator.formats.read.addons import is_addon, read_addons
from pulumi_gpu_operator.gpu.releases import shipped_release
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.render.oke_addons import addon_requests
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

GPU, NETWORK = "NvidiaGpuOperator", "NvidiaNetworkOperator"
NFD = {"addonName": "NodeFeatureDiscovery"}
ORACLES_EXAMPLE = '[{"key":"tolerationKeyFoo", "value":"tolerationValBar", "effect":"noSchedule", "operator":"exists"}]'
CORRECTED = '[{"key":"tolerationKeyFoo","value":"tolerationValBar","effect":"NoSchedule","operator":"Equal"}]'


def addon(name, **pairs):
    pairs = {"disableNvidiaGpuPlugin": "true", **pairs} if name == GPU else pairs
    version = {"version": "v25.10.0"} if name in (GPU, NETWORK) else {}
    return {"addonName": name, **version, "configurations": [{"key": k, "value": v} for k, v in pairs.items()]}


def read(*documents):
    reading = Reading(shipped_release())
    read_addons(reading, documents)
    return reading


def problems(*documents):
    reading = read(*documents)
    found = [*reading.findings, *map(reading.locate, check(reading.resolve(derive=False)))]
    return [finding for finding in found if finding.severity != "info"]


WORD = st.sampled_from(["a", "true", "007", "1.10", "null", "no"])
TEXT = st.text(max_size=12).filter(lambda text: "${" not in text) | WORD
LABELS = st.dictionaries(st.sampled_from(["a", "example.com/b"]), WORD, min_size=1)
TOLERATIONS = st.lists(st.fixed_dictionaries({"key": WORD, "operator": st.just("Exists")}), min_size=1, max_size=2)
TERMS = [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]
BY_NAME = {
    "tolerations": TOLERATIONS,
    "deploymentTolerations": TOLERATIONS,
    "env": st.lists(st.fixed_dictionaries({"name": WORD, "value": TEXT}), max_size=2),
    "resources": st.fixed_dictionaries({"limits": st.fixed_dictionaries({"cpu": st.sampled_from([2, "500m"])})}),
    "affinity": st.just(
        {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": TERMS}}}
    ),
    "relabelings": st.lists(st.fixed_dictionaries({"regex": TEXT}), max_size=2),
    "config": st.fixed_dictionaries(
        {"core": st.fixed_dictionaries({"sleepInterval": WORD, "noPublish": st.booleans()})}
    ),
    "rollingUpdate": st.just({"maxSurge": 1, "maxUnavailable": "10%"}),
    "topologySpreadConstraints": st.just([{"maxSkew": 1, "topologyKey": "a", "whenUnsatisfiable": "DoNotSchedule"}]),
    "deviceListStrategy": st.lists(st.sampled_from(["envvar", "cdi-cri"]), min_size=1, max_size=2),
    **dict.fromkeys(["args", "extraArgs"], st.lists(TEXT, max_size=2)),
    **dict.fromkeys(["labels", "annotations", "additionalLabels", "nodeSelector", "nodeSelectors"], LABELS),
    "configDaemonNodeSelectors": LABELS,
    **dict.fromkeys(["root", "installDir", "rootFS", "driverInstallDir", "driverRoot"], st.just("/opt/x")),
    **dict.fromkeys(["cniBinDirectory", "cniNetworkDirectory"], st.just("/opt/cni/bin")),
    **dict.fromkeys(["strategy", "migStrategy"], st.sampled_from(["none", "single", "mixed"])),
    "maxUnavailable": st.sampled_from(["1", "10%"]),
    "internalTrafficPolicy": st.just("Local"),
    "interval": st.just("30s"),
    "level": st.sampled_from(["debug", "3"]),
    "deviceIdStrategy": st.just("index"),
    "vfCreationMode": st.sampled_from(["custom", "sriovNetworkOperator"]),
}
BY_ENCODING = {"switch": st.booleans(), "count": st.integers(0, 5), "text": WORD}
VALUES = {
    argument.at: BY_NAME[argument.at[-1]] if argument.at[-1] in BY_NAME else BY_ENCODING[argument.encoding]
    for each in ADDONS.values()
    for argument in each.arguments.values()
}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.fixed_dictionaries(VALUES) | st.fixed_dictionaries({}, optional=VALUES))
def test_model_to_arguments_to_model_is_the_identity(values):
    tree = {
        "okeAddons": {
            "clusterId": "ocid1.cluster.oc1..a",
            "gpuOperator": {"version": "v25.3.4", "disableNvidiaGpuPlugin": False},
            # An add-on with no argument would be sent one at its default.
            "networkOperator": {"version": "v25.7.0", "admissionControllers": False},
            "certManager": {"numOfReplicas": 2},
        },
        "nfd": {"master": {"replicaCount": 2}},
    }
    for path, value in values.items():
        put(tree, path, value)
    requests = addon_requests(resolve(GpuOperatorArgs.from_tree(tree)))
    assert all(isinstance(pair["value"], str) for each in requests for pair in each["configurations"])
    reading = read(json.loads(json.dumps(requests)))
    assert (reading.tree, reading.findings) == (tree, [])


def test_json_may_be_base64_and_nfds_config_yaml():
    packed = base64.b64encode(b'{"limits": {"memory": "1Gi"}}').decode()
    tree = read(
        addon(GPU, **{"dcgm.containerResources": packed}), addon(NFD["addonName"], **{"worker.config": "core: {a: 1}"})
    ).tree
    assert tree["dcgm"] == {"resources": {"limits": {"memory": "1Gi"}}}
    assert tree["nfd"] == {"worker": {"config": {"core": {"a": 1}}}}


def test_the_oci_clis_answer_and_a_file_with_no_name_are_read():
    pairs = [{"key": "toolkit.enabled", "value": "false"}]
    answer = {"data": {"name": GPU, "version": None, "lifecycle-state": "ACTIVE", "configurations": pairs}, "etag": "1"}
    for document in (answer, {"configurations": pairs}):
        assert is_addon(document)
        assert read(document).tree == {
            "okeAddons": {"gpuOperator": {"version": "auto", "disableNvidiaGpuPlugin": False}},
            "nfd": {"enabled": False},
            "toolkit": {"enabled": False},
        }
    assert not any(map(is_addon, ({}, [], None, {"name": "x"}, {"data": {"a": "b"}}, {"driver": {}})))


@pytest.mark.parametrize(
    ("name", "key"), [(GPU, "daemonsets.tolerations"), (NETWORK, "operator.tolerations"), (GPU, "tolerations")]
)
def test_oracles_toleration_example_is_refused_with_its_correction(name, key):
    (finding,) = [f for f in problems(NFD, addon(name, **{key: ORACLES_EXAMPLE})) if f.severity == "error"]
    assert finding.path == key
    assert CORRECTED in finding.fix
    assert [f for f in problems(NFD, addon(name, **{key: CORRECTED})) if f.severity == "error"] == []


@pytest.mark.parametrize(
    ("name", "key", "value", "path", "words"),
    [
        (GPU, "cdi.enabled", "yes", "cdi.enabled", "true or false"),
        (GPU, "cdi.enabled", True, "cdi.enabled", "as a string"),
        (GPU, "toolkit.env", '[{"name": hunter2', "toolkit.env", "Must be JSON"),
        (GPU, "toolkit.env", "hunter2", "toolkit.env", "Must be JSON"),
        (GPU, "toolkit.env", '{"A": "hunter2"}', "toolkit.env", "Must be a list"),
        (GPU, "toolkit.env", '[{"name": "A", "value": 1}]', "toolkit.env[0].value", "only text"),
        (GPU, "toolkit.env", "[" * 100_000, "toolkit.env", "Must be JSON"),
        (GPU, "toolkit.env", "[" * 500 + "]" * 500, "toolkit.env", "nested deeper"),
        (GPU, "operator.resources", '{"limit": {}}', "operator.resources.limit", "`limits`"),
        (GPU, "mig.strategy", "mixd", "mig.strategy", "`mixed`"),
        (GPU, "dcgm.resources", "{}", "dcgm.resources", "`dcgm.containerResources`"),
        (GPU, "driver.version", "580", "driver.version", "`GpuOperator`"),
        (GPU, "rollingUpdate", "{}", "rollingUpdate", "`daemonsets.rollingUpdate.maxUnavailable`"),
        (GPU, "nodeSelectors", "{}", "nodeSelectors", "not used by"),
        (GPU, "disableNvidiaGpuPlugin", "false", "disableNvidiaGpuPlugin", "standalone"),
        (NETWORK, "nodeSelectors", "{}", "nodeSelectors", "`operator.nodeSelectors`"),
        (NETWORK, "numOfReplicas", "2", "numOfReplicas", "not used by"),
        (NETWORK, "operator.cniBinDirectory", "opt/cni", "operator.cniBinDirectory", "absolute"),
        (NETWORK, "operator.admissionControllers.enabled", "true", "operator.admissionControllers.enabled", "cert-m"),
        (NETWORK, "vfCreationMode", "auto", "vfCreationMode", "sriovNetworkOperator"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_one_finding_under_oracles_key(name, key, value, path, words):
    (finding,) = problems(NFD, addon(name, **{key: value}))
    assert finding.path == path
    assert words in str(finding)
    assert "hunter2" not in str(finding)


@pytest.mark.parametrize(
    "document",
    [
        {"addonName": "NvidiaGPUOperator"},
        {"addonName": NETWORK, "configurations": {"a": "b"}},
        {"addonName": NETWORK, "configurations": ["a"]},
        {"addonName": NETWORK, "configurations": [{"key": "vfCreationMode", "value": "custom"}] * 2},
        {"addonName": NETWORK, "version": "latest"},
        {"configurations": []},
        [addon(GPU), addon(GPU)],
    ],
)
def test_a_malformed_document_is_an_error(document):
    assert [finding.severity for finding in problems(NFD, document)] == ["error"]


@pytest.mark.parametrize("name", list(ADDONS))
def test_values_that_a_preview_does_not_know_are_not_judged(name):
    others = [NFD] * (name != NFD["addonName"])
    assert problems(*others, {"addonName": name, "version": UNKNOWN, "configurations": UNKNOWN}) == []
    assert problems(*others, addon(name, **dict.fromkeys(ADDONS[name].arguments, UNKNOWN))) == []


def test_the_command_writes_arguments_that_it_checks_imports_and_writes_again(tmp_path):
    def gpuop(*words, status=0):
        result = CliRunner().invoke(command, list(map(str, words)))
        assert result.exit_code == status, result.output
        return result.stdout

    values, sent, stack = (tmp_path / name for name in ("values.yaml", "addons.json", "Pulumi.dev.yaml"))
    values.write_text("dcgm: {enabled: true}\nmig: {strategy: mixed}\n")
    sent.write_text(gpuop("render", values, "--to", "oke", "--taint", "team=ml:NoSchedule"))
    assert {"key": "dcgm.enabled", "value": "true"} in json.loads(sent.read_text())[1]["configurations"]
    gpuop("check", sent, "--taint", "team=ml:NoSchedule")
    stack.write_text(gpuop("import", sent, "--to", "stack"))
    assert gpuop("render", stack, "--to", "oke") == sent.read_text()

    found = json.loads(gpuop("check", sent, "--taint", "other:NoSchedule", "--format", "json", status=1))["findings"]
    (finding,) = [each for each in found if each["severity"] == "error" and each["path"] == "daemonsets.tolerations"]
    assert "nvidia.com/gpu" in sent.read_text().splitlines()[finding["line"] - 1]

    values.write_text("driver: {version: '570.86.15'}\n")
    assert json.loads(gpuop("render", values, "--to", "oke", status=1))
