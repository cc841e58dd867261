"""Writing and then reading is the identity, and no tree of any shape gives a traceback."""

import subprocess
import sys
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import pulumi_gpu_operator as gpu
from chart import comparable
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.model.fields import walk
from pulumi_gpu_operator.core.model.layers import layered
from pulumi_gpu_operator.core.tree import put, split_path
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.formats.read import read_objects, read_values
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.source import bare
from pulumi_gpu_operator.formats.write.helm_values import helm_values
from pulumi_gpu_operator.formats.write.python import program
from pulumi_gpu_operator.gpu.chart import OWN_KEYS, RENAMED
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack import render, rules
from pulumi_gpu_operator.stack.resolve import resolve

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

TRICKY = ["570.10", "on", "n", "1e3", "0o7", "1_0", "~", "", " a", "a\n", '"""\n\\\n"', "<<", "{{ a }}", "日本語" * 12]
texts = st.sampled_from(TRICKY) | st.text(st.characters(codec="utf-8") | st.sampled_from("\n\"'\\ "), max_size=30)
texts = texts.filter(lambda text: "${" not in text)
names = st.sampled_from(["a", "b-1", "on", "123"])
SETTINGS = {
    "driver.enabled": st.booleans(),
    "driver.useNvidiaDriverCRD": st.booleans(),
    "driver.version": st.sampled_from(["570.10.01", "580.95.05"]),
    "driver.upgradePolicy.podDeletion.force": st.booleans(),
    "driver.upgradePolicy.maxUnavailable": st.sampled_from([3, "10%"]),
    "ccManager.defaultMode": st.sampled_from(["on", "off"]),
    "toolkit.env": st.lists(st.fixed_dictionaries({"name": names, "value": texts}), min_size=1, max_size=2),
    "daemonsets.annotations": st.dictionaries(names, texts, min_size=1),
    "daemonsets.tolerations": st.lists(st.fixed_dictionaries({"key": names}), max_size=2),
    "devicePlugin.config": st.fixed_dictionaries({"name": names, "data": st.dictionaries(names, texts, min_size=1)}),
    "operator.scc": st.booleans(),
    "operator.resources.limits.cpu": st.sampled_from([1, "0.5", "500m"]),
    "nfd.repository": st.just("r.example:5000/a"),
    "nfd.imagePullSecrets": st.lists(names, min_size=1, max_size=2),
    "nfd.worker.hostNetwork": st.just(False),
    "unset": st.just(["operator.resources.requests.cpu"]),
}


def nested(flat):
    tree = {}
    for path, value in flat.items():
        put(tree, path, value)
    return tree


versions = st.sampled_from([version for version in shipped_versions() if not version.startswith("v24.6.")])
trees = st.fixed_dictionaries({"version": versions}, optional=SETTINGS).map(nested)


def through_yaml(tree):
    [document] = parse(dump_yaml(tree).encode(), "a.yaml")
    return document.tree


@seeded
@given(
    st.recursive(
        texts | st.booleans() | st.integers(-(2**63), 2**63), lambda v: st.dictionaries(texts, v), max_leaves=8
    )
)
def test_yaml(tree):
    assert bare(through_yaml([tree])) == [tree]


@seeded
@given(trees.filter(lambda tree: tree.get("driver", {}).get("enabled", True)))
def test_helm_values(tree):
    config = resolve(tree)
    reading = read_values(through_yaml(helm_values(config)), {"version": tree["version"]})
    assert [finding for finding in reading.findings if finding.severity == "error"] == []
    assert comparable(render.objects(reading.resolve())) == comparable(render.objects(config))


def test_python_programs(tmp_path):
    written = []

    @seeded
    @given(trees)
    def check(tree):
        written.append(text := program(tree, [])[0])
        scope = {"gpu": gpu, "keep": lambda _, args: args}
        exec(text.partition("\n")[2].replace("operator = gpu.GpuOperator(", "operator = keep("), scope)
        assert scope["operator"] == gpu.GpuOperatorArgs.from_tree(tree)

    check()
    for number, text in enumerate(written):
        (tmp_path / f"program_{number}.py").write_text(text, encoding="utf-8")
    for width in ("88", "120"):
        ruff = [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", "--diff", "--line-length", width]
        assert subprocess.run([*ruff, tmp_path], capture_output=True, text=True).stdout == ""


KEYS = [path for path, _ in walk(ClusterPolicySpec) if 0 not in path and len(path) < 4]
OWN = [split_path(key)[:length] for key in (*OWN_KEYS, *RENAMED) for length in (1, 2, 3, 4)]
junk = st.recursive(
    st.sampled_from([None, True, False, 0, 1.5, "", "a", "${A}", UNKNOWN]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "a.b", "enabled"]), inner),
    max_leaves=3,
)
entries = st.lists(st.tuples(st.sampled_from(KEYS) | st.sampled_from(OWN), junk), max_size=4)


@settings(seeded, max_examples=300)
@given(entries, versions, st.sampled_from(["values", "ClusterPolicy", "GPUCluster", "NVIDIADriver"]))
def test_any_tree_gives_findings_or_a_refusal(entries, version, form):
    tree, options = {}, {"version": "v26.7.0" if form == "GPUCluster" else version}
    for path, value in entries:
        tree = layered(tree, nested({path: value}))
    manifest = {"kind": form, "metadata": {"name": "a"}, "spec": tree.get("driver") if form == "NVIDIADriver" else tree}
    with suppress(ConfigError):
        reading = read_values(tree, options) if form == "values" else read_objects([manifest], options)
        config = reading.resolve()
        render.objects(config)
        assert all(reading.locate(finding).message for finding in (*reading.findings, *rules.check(config)))
