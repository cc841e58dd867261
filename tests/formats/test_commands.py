import json
import os
import subprocess
import sys

import pytest
import yaml

from harness import mocks
from pulumi_gpu_operator.cli.inputs import load

LICENSED = """
    kind: GpuOperator
    driver:
      licensingConfig:
        data: {gridd.conf: hunter1, client_configuration_token.tok: hunter2}
      env:
        - {name: HTTPS_PROXY, value: "http://me:hunter3@proxy.example:3128"}
        - {name: NGC_API_KEY, value: hunter4}
"""
OLD_COPY = """
    validator: {repository: nvcr.io/nvidia/cloud-native, image: gpu-operator-validator}
    driver: {version: 550.90.07, usePrecompiled: false}
    vfioManager: {repository: nvcr.io/nvidia, image: cuda, version: mine}
    mig: {strategy: mixed}
"""


def settings(result):
    return yaml.safe_load(result.stdout)["config"]["gpuOperator"]


def test_import_writes_only_what_differs(gpuop):
    result = gpuop("import", "-", input="driver: {enabled: true, version: 580.95.05}\ngfd: {env: []}\n")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "import pulumi_gpu_operator as gpu",
        "",
        "operator = gpu.GpuOperator(",
        '    "gpu",',
        '    gpu.GpuOperatorArgs(version="v26.7.0", driver=gpu.Driver(version="580.95.05")),',
        ")",
    ]


def test_import_keeps_a_default_that_a_preset_would_change(gpuop, write):
    files = write("kind: GpuOperator\nplatform: eks-al2023\ndriver: {enabled: true, usePrecompiled: false}")
    assert settings(gpuop("import", *files, "--to", "stack"))["driver"] == {"enabled": True}


@pytest.mark.parametrize("earlier", ["24.6.2", "2.yaml"])
def test_import_drops_the_defaults_of_an_earlier_release_and_says_so(gpuop, write, earlier):
    files = write(OLD_COPY, OLD_COPY.replace("mine", "12.6.1").replace("mixed", "single"))
    result = gpuop("import", files[0], "--to", "stack", "--from-release", earlier)
    assert settings(result) == {
        "version": "v26.7.0",
        "vfioManager": {"repository": "nvcr.io/nvidia", "image": "cuda", "version": "mine"},
        "mig": {"strategy": "mixed"},
    }
    assert "1.yaml:2: warning: driver.version [copied-default]" in result.stderr


@pytest.mark.parametrize("form", ["python", "stack"])
def test_import_prints_no_secret(gpuop, write, form):
    result = gpuop("import", *write(LICENSED), "--to", form)
    assert "hunter" not in result.output
    assert result.stdout.count("pulumi config set --secret") == result.stderr.count("[secret-in-config]") == 4


def test_an_imported_program_reads_its_secrets_from_configuration(gpuop, write):
    program = gpuop("import", *write(LICENSED)).stdout
    names = [line.split()[-1] for line in program.splitlines() if "--secret" in line]
    run = mocks.run(lambda: exec(program, {}), preview=True, config={f"project:{name}": name for name in names})
    assert run.one("SecretPatch").inputs["stringData"]["gridd.conf"] == "driver-licensing-config-gridd-conf"


def test_exit_status(gpuop, write):
    good, wrong, broken = write("{}", "driver: {enabeld: false}", "driver: [")
    results = [gpuop("import", file) for file in (good, wrong, broken)]
    assert [(result.exit_code, bool(result.stdout)) for result in results] == [(0, True), (1, True), (2, False)]


def test_node_options_pair_up_into_pools(gpuop, write):
    options = "--node-os ubuntu24.04 --gpu L4 --gpu A100-40GB --nodes 5 --taint sku=gpu:NoSchedule"
    shared = {"os": "ubuntu24.04", "taints": ["sku=gpu:NoSchedule"]}
    assert settings(gpuop("import", *write("{}"), "--to", "stack", *options.split()))["pools"] == [
        {"name": "gpu-1", "gpu": "L4", "nodes": 3, **shared},
        {"name": "gpu-2", "gpu": "A100-40GB", "nodes": 2, **shared},
    ]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--release latest", "--release"),
        ("--from-release 23.9.0", "--from-release"),
        ("--platform rke", "--platform"),
        ("--taint sku", "--taint"),
        ("--gpu a --gpu b --gpu c --kernel d --kernel e", "--kernel"),
    ],
)
def test_a_wrong_option_is_named(gpuop, write, options, named):
    result = gpuop("import", *write("{}"), *options.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert named in result.stderr


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("check - --facts -", "standard input"),
        ("impact - -", "standard input"),
        ("impact 1.yaml 1.yaml --old-release 23.9.0", "error: --old-release"),
        ("impact 1.yaml 1.yaml --release 26.3.3 --new-release latest", "error: --new-release"),
        ("explain driver --release 23.9.0", "--release: This library ships"),
        ("import 1.yaml --from-release old.yaml", "old.yaml: error [unreadable-input]"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(gpuop, write, call, words):
    write("{}")
    result = gpuop(*call.split(), input="driver: {enabeld: false}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize("encrypted", ["{secure: a}", "{mirror: {secure: a}}", "{gfd: {args: {secure: a}}}"])
def test_import_refuses_settings_that_are_encrypted_whole(gpuop, write, encrypted):
    result = gpuop("import", *write(f"config: {{gpuOperator: {encrypted}}}"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Is encrypted" in result.stderr


def test_waivers_apply_to_what_reading_finds(write):
    files = write("driver: {enabeld: false}\ngfd: {enabeld: false}")
    checks = {"waivers": [{"rule": "ignored-key", "path": "gfd", "reason": "Another chart reads it."}]}
    assert [f.path for f in load(files, {"checks": checks}).check() if f.rule == "ignored-key"] == ["driver.enabeld"]


def test_facts_change_nothing_in_values_that_are_only_checked(write):
    values, model = write("{}", "kind: GpuOperator")
    facts = {"pools": [{"name": "gpu", "taints": ["sku=gpu:NoSchedule"]}]}
    tolerations = [load([file], facts, derive=False).config["daemonsets.tolerations"] for file in (values, model)]
    assert ["sku" in json.dumps(each) for each in tolerations] == [False, True]


def test_a_policy_that_the_chart_rendered_imports_as_its_few_changes(gpuop):
    rendered = gpuop("render", "-", "--no-crds", "--release", "v26.3.3", input="mig: {strategy: mixed}").stdout
    tree = settings(gpuop("import", "-", "--to", "stack", input=rendered))
    assert tree == {"version": "v26.3.3", "mig": {"strategy": "mixed"}, "cdi": {"nriPluginEnabled": False}}


def test_add_on_arguments_import_as_the_add_on_component(gpuop):
    addon = {"addonName": "NvidiaGpuOperator", "configurations": [{"key": "mig.strategy", "value": "mixed"}]}
    program = gpuop("import", "-", input=json.dumps(addon)).stdout
    assert "addons = gpu.OkeGpuAddons(" in program
    assert 'cluster_id=config.require("clusterId")' in program
    assert 'strategy="mixed"' in program


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("unset: [driver.a, mig.strategy, gfd.b]", ["unset[0]", "unset[2]"]),
        ("overrides: {Deploymnt: {}, Deployment/a: {}}", ["overrides.Deploymnt", "overrides.Deployment/a"]),
        ("overrides: {ClusterPolicy: {spec: [a]}}", ["overrides.ClusterPolicy.spec"]),
        ("overrides: {ClusterPolicy: {spec: {gfd: {env: 4, new: 1}}}}", ["overrides.ClusterPolicy.spec.gfd.env"]),
        (
            "overrides: {ClusterPolicy: {spec: {driver: {version: 580}}}}",
            ["overrides.ClusterPolicy.spec.driver.version"],
        ),
    ],
)
def test_a_wrong_patch_is_a_finding_and_the_rest_is_rendered(gpuop, write, text, paths):
    [file] = write(f"kind: GpuOperator\n{text}")
    findings = json.loads(gpuop("check", file, "--format", "json").stdout)["findings"]
    assert [(f["path"], f["line"]) for f in findings if f["severity"] == "error"] == [(path, 2) for path in paths]
    rendered = gpuop("render", file, "--no-crds")
    assert (rendered.exit_code, "kind: ClusterPolicy" in rendered.stdout) == (1, True)


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("HTTPS_PROXY", "me:hunter2@proxy:3128", True),
        ("NGC_KEY", "hunter2", True),
        ("AWS_CREDENTIALS", "hunter2", True),
        ("PASS_DEVICE_SPECS", "true", False),
        ("IMAGE", "cuda:13@sha256:abc", False),
    ],
)
def test_import_keeps_a_likely_secret_out(gpuop, write, name, value, is_secret):
    [file] = write(json.dumps({"devicePlugin": {"env": [{"name": name, "value": value}]}}))
    assert (value not in gpuop("import", file).output) == is_secret


def test_a_secret_is_named_after_its_variable_and_keeps_its_place_in_a_list(gpuop, write):
    [file] = write("driver: {env: [{name: NGC_API_KEY, value: a}], args: ['http://me:hunter2@proxy', last]}")
    assert 'require_secret("driver-ngc-api-key")' in gpuop("import", file).stdout
    assert settings(gpuop("import", file, "--to", "stack"))["driver"]["args"] == ["", "last"]


def test_results_are_utf_8_in_any_locale():
    command = [sys.executable, "-m", "pulumi_gpu_operator.cli", "import", "-"]
    values = "daemonsets: {annotations: {team: 日本}}".encode()
    done = subprocess.run(command, input=values, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert '"team": "日本"' in done.stdout.decode()


def test_an_empty_toleration_operator_is_equal(gpuop):
    values = "daemonsets: {tolerations: [{key: sku, operator: '', value: a}]}"
    for value, misses in ("a", False), ("b", True):
        found = json.loads(gpuop("check", "-", f"--taint=sku={value}:NoSchedule", "--format=json", input=values).stdout)
        assert any(f["path"].startswith("daemonsets") and f["severity"] == "error" for f in found["findings"]) is misses
