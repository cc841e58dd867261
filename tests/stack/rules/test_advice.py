"""What `gpuop check` says of a misplaced or mistyped key is true, and its fix leads to no second mistake."""

import json
import re

import pytest
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.model.fields import walk
from pulumi_gpu_operator.core.tree import put
from pulumi_gpu_operator.formats.read import read_values
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

NFD = "node-feature-discovery"
TERM = (
    "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
    " {nodeSelectorTerms: [{key: a, operator: Exists}]}}}"
)
POLICY = "{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: a}, spec: %s}"


@pytest.fixture
def check(tmp_path):
    def run(*texts, release="v26.3.3"):
        files = [tmp_path / f"{index}.yaml" for index in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        arguments = ["check", *map(str, files), "--release", release, "--format", "json"]
        result = CliRunner().invoke(gpuop, arguments, catch_exceptions=False)
        return [finding for finding in json.loads(result.stdout)["findings"] if finding["severity"] != "info"]

    return run


@pytest.mark.parametrize(
    ("text", "severity", "words"),
    [
        ("runtimeClass: {install: false, name: nvidia}", "warning", "not a map"),
        ("runtimeClass: {name: other}", "error", "not a map"),
        ("runtimeClass: other", "error", "belongs at `operator.runtimeClass`"),
        ("wait: true", "error", "kind: GpuOperator"),
        (f"operator: {{affinity: {TERM}}}", "error", "matchExpressions"),
        (f"{NFD}: {{master: {{affinity: {TERM}}}}}", "error", "matchExpressions"),
        ("operator: {tolerations: [{key: a, efect: NoSchedule}]}", "error", "tolerations[0].effect"),
        ("gfd: {enabled: 0}", "error", "API server refuses"),
        ("gfd: {enabled: 1}", "error", "API server refuses"),
        ("nfd: {enabled: 0}", "error", "NFD is installed"),
        ("gdrcopy: {enabled: 0}", "warning", "true or false"),
        (POLICY % "{gdrcopy: {enabled: 0}}", "error", "API server refuses"),
    ],
)
def test_advice(check, text, severity, words):
    findings = [finding for finding in check(text) if finding["path"] != "spec"]
    assert findings
    for finding in findings:
        assert finding["severity"] == severity
        assert words in f"{finding['message']} {finding['fix']}"


@pytest.mark.parametrize(
    ("name", "release", "severity"),
    [("sharing", "v26.3.3", "warning"), ("other", "v26.3.3", "error"), ("sharing", "v26.7.0", "error")],
)
def test_a_config_map_beside_the_values_serves_unless_the_chart_refuses_them(check, name, release, severity):
    values = "devicePlugin: {config: {create: true, name: sharing, default: any}}"
    config_map = f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{any: 'version: v1'}}}}"
    findings = check(values, config_map, release=release)
    assert [(finding["rule"], finding["severity"]) for finding in findings] == [("config-not-created", severity)]


def ignored(key):
    values = {}
    put(values, key, True)
    return [finding for finding in read_values(values).findings if finding.rule == "ignored-key"]


def test_a_switch_is_only_ever_sent_to_a_key_that_the_chart_reads():
    sections = [path[:-1] for path, _ in walk(GpuOperatorArgs) if path[-1] == "enabled" and not {0, "*"} & set(path)]
    fixes = [finding.fix for section in sections for finding in ignored(section)]
    assert fixes
    for key in re.findall(r"It belongs at `(.+?)`", " ".join(fixes)):
        assert ignored(key) == [], key
