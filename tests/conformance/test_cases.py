"""Real users' values and manifests, beside what NVIDIA's chart renders from the values."""

import csv
import re

import pytest
from click.testing import CliRunner

from chart import comparable, load
from harness import mocks
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.tree import get, merge, remove, scalars_in
from pulumi_gpu_operator.formats.read import read_files, read_values
from pulumi_gpu_operator.formats.write.helm_values import helm_values
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.rules import all_rules

pytestmark = needs_reference

CASES = REFERENCE / "cases"
RENDERS = sorted((file.parent.name, file.stem) for file in CASES.glob("values/*/v[0-9]*.yaml"))
NAMES = sorted({case for case, _ in RENDERS})
# The chart's own output is invalid for these: the API server refuses a value.
INVALID = {
    "airgap-question": "node-feature-discovery.master.tolerations[1].key",
    "argo-cost-labels": "daemonsets.labels.cg-devx.metadata.owner",
    "mig-and-time-slicing-top-level": "migManager.config.default",
}
# The chart passes these through, and the API server drops them.
PRUNED = {"source_labels", "target_label", "destinationDir"}


def read(case, version):
    return read_files([CASES / "values" / case / "values.yaml"], {"version": version})


def meaning(objects):
    """Without the fields whose presence changes nothing."""
    found = comparable(objects)
    spec = get(found, ("ClusterPolicy/cluster-policy", "spec"), {})
    for path in [path for path, _ in scalars_in(spec)]:
        if cut := next((n for n, step in enumerate(path, 1) if step in PRUNED), None):
            remove(spec, path[:cut])
    for path, idle in (("devicePlugin.config.default", ""), ("sandboxDevicePlugin.enabled", False)):
        if get(spec, path) == idle:
            remove(spec, path)
    return found


def assert_same(ours, theirs):
    ours, theirs = meaning(ours), meaning(theirs)
    assert ours.keys() == theirs.keys()
    for name in theirs:
        assert ours[name] == theirs[name], name


@pytest.mark.parametrize(("case", "version"), RENDERS)
def test_objects_equal_the_charts_and_survive_an_export(case, version):
    config, theirs = read(case, version).resolve(), load(CASES / "values" / case / f"{version}.yaml")
    assert_same(render.objects(config), theirs)
    assert_same(render.objects(read_values(helm_values(config), {"version": version}).resolve()), theirs)


def test_every_key_that_the_chart_ignores_is_reported():
    with (CASES / "index.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["keys_ignored_by_chart_v26.3.3"]]
    assert len(rows) == 17
    for row in rows:
        findings = read(row["case"].removeprefix("values/"), "v26.3.3").findings
        reported = [re.sub(r"^(gpu-operator\.)+", "", f.path) for f in findings if f.rule == "ignored-key"]
        for key in row["keys_ignored_by_chart_v26.3.3"].split():
            assert any(f"{key}.".startswith(f"{path}.") for path in reported), (row["case"], key)


def test_invalid_output_of_the_chart_is_explained():
    invalid = (
        (case, f.path) for case in NAMES for f in reversed(read(case, "v26.3.3").findings) if f.rule == "invalid-value"
    )
    assert dict(invalid) == INVALID


def test_values_that_helm_refuses_are_explained():
    [failure] = CASES.glob("values/*/v26.7.0.error.txt")
    errors = [f.path for f in read(failure.parent.name, "v26.7.0").findings if f.rule == "chart-refuses-values"]
    assert errors == ["node-feature-discovery.worker.config"]


FILES = [CASES / "values" / case / "values.yaml" for case in NAMES if case not in INVALID]


@pytest.mark.parametrize(
    "file", [*FILES, *sorted(CASES.glob("manifests/*"))], ids=lambda f: f"{f.parent.name}/{f.stem}"
)
def test_the_imported_program_gives_the_same_objects(file):
    program = CliRunner().invoke(gpuop, ["import", str(file), "--release", "v26.3.3"], catch_exceptions=False).stdout
    # Some of the files have mistakes that the component refuses, which is not at issue here.
    lenient = f"checks=gpu.Checks(severities={dict.fromkeys(all_rules(), 'info')}), manage=gpu.Manage(crds='skip'), "
    run = mocks.run(
        lambda: exec(program.replace('version="v26.3.3",', f'version="v26.3.3", {lenient}', 1), {}), preview=True
    )
    # A ConfigMap is registered empty and then patched, so the patch must come last.
    resources = sorted(run.resources, key=lambda resource: resource.type.endswith("Patch"))
    made = [resource.inputs for resource in resources if "kind" in resource.inputs]
    for item in made:
        notes = item["metadata"].get("annotations", {})
        for_pulumi = ("pulumi.com/", "gpuop/owner")
        item["metadata"]["annotations"] = {key: text for key, text in notes.items() if not key.startswith(for_pulumi)}
    rendered = render.objects(read_files([file], {"version": "v26.3.3"}).resolve())
    # The component spells out the defaults of a `fieldRef`, and of a driver's immutable fields.
    for path, _ in list(scalars_in(rendered)):
        if path[-2:] == ("fieldRef", "fieldPath"):
            get(rendered, path[:-1]).setdefault("apiVersion", "v1")
    defaults = {"spec": {"driverType": "gpu", "usePrecompiled": False}}
    assert_same(made, [merge(defaults, item) if item["kind"] == "NVIDIADriver" else item for item in rendered])


@pytest.mark.parametrize("file", sorted(CASES.glob("manifests/*")), ids=lambda file: file.stem)
def test_real_manifests_are_read_without_an_error(file):
    assert [finding for finding in read_files([file]).findings if finding.severity == "error"] == []
