"""`gpuop status` on a real API server."""

import json

from cluster.support import NAMESPACE, POLICY, Install, run
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve
from standin import StandIn


def status(*arguments):
    result = run("status", "--format=json", *arguments)
    report = json.loads(result.stdout)
    assert result.exit_code == (0 if report["ready"] else 1)
    return report


def found(report):
    return [(finding["rule"], finding["severity"]) for finding in report["findings"]]


def test_status_against_the_live_policy_and_against_a_file(cluster, tmp_path):
    assert found(status()) == [("resource-missing", "error")]
    cluster.add_gpu_node("a")
    install = Install(cluster, driver={"env": [{"name": "TOKEN", "value": "hunter2-secret"}]})
    values = tmp_path / "values.yaml"
    values.write_text("driver: {env: [{name: TOKEN, value: hunter2-secret}]}")
    install.api.patch(POLICY, {"spec": {"daemonsets": {"labels": {"helm.sh/chart": "gpu-operator-v26.7.0"}}}})
    with StandIn(cluster):
        install.passes()

    # What the API server filled in is no drift, and neither is Helm's label.
    assert install.api.find(POLICY)["spec"]["cdi"]["default"] is False
    for report in (status(), status(values, "--kubeconfig", cluster.kubeconfig, "--context=test")):
        assert (report["ready"], report["state"], report["findings"]) == (True, "ready", [])
        assert report["allocatable"] == {"nvidia.com/gpu": 8}
    text = run("status").stdout
    assert "nvidia-driver-daemonset" in text and "-ubuntu22.04" in text and "Ready: 1 GPU node" in text

    stack = tmp_path / "Pulumi.prod.yaml"
    secret = {"secure": "v1:abc"}
    driver = {"env": [{"name": "TOKEN", "value": secret}], "repository": secret}
    stack.write_text(json.dumps({"config": {"project:gpuOperator": {"driver": driver}}}))
    assert status(stack)["findings"] == []
    stack.write_text(json.dumps({"config": {"project:gpuOperator": {"namespace": secret}}}))
    assert run("status", stack).exit_code == 2

    # What a Pulumi transform adds is no hand edit.
    edit = {"spec": {"gfd": {"args": ["--x"]}}}
    patch = ("patch", "clusterpolicy/cluster-policy", "--type=merge", f"--patch={json.dumps(edit)}")
    cluster.kubectl(*patch, "--field-manager=pulumi-kubernetes-0123abcd")
    assert status(values)["findings"] == []

    edit = {"spec": {"devicePlugin": {"config": {"name": "sharing", "default": "any"}}}}
    cluster.kubectl("patch", "clusterpolicy/cluster-policy", "--type=merge", f"--patch={json.dumps(edit)}")
    report = status(values)
    assert found(report) == [("policy-drift", "warning")]
    assert all(part in report["findings"][0]["message"] for part in ("`devicePlugin.config.name`", "kubectl-patch"))

    values.write_text("driver: {env: [{name: TOKEN, value: another-secret}]}")
    result = run("status", values)
    assert result.exit_code == 1 and "`driver.env`" in result.stdout and "-secret" not in result.output

    cluster.kubectl("set", "image", "daemonset/nvidia-dcgm-exporter", "c1=example.com/x:1", "-n", NAMESPACE)
    with StandIn(cluster):
        report = status()
    assert found(report)[0] == ("hand-edit", "error")
    assert all(part in report["findings"][0]["message"] for part in ("kubectl-set", "example.com/x:1"))

    assert run("status", "--context=other").exit_code == 2

    # The running operator tells the release, and one that is not known is named as such.
    label = "app.kubernetes.io/version=v26.7.9"
    cluster.kubectl("label", "deployment/gpu-operator", label, "--overwrite", "-n", NAMESPACE)
    assert ("unknown-release", "warning") in found(status())
    assert json.loads(run("discover", "--format=json").stdout)["version"] == "v26.7.9"


def test_the_namespace_is_found_where_the_file_has_none(cluster, tmp_path):
    cluster.add_gpu_node("a")
    install = Install(cluster, namespace="nvidia")
    with StandIn(cluster, "nvidia"):
        install.passes()
    values = tmp_path / "values.yaml"
    values.write_text("{}")
    assert [report["findings"] for report in (status(), status(values))] == [[], []]
    assert not status(values, "--namespace=other")["ready"]


def test_a_field_that_an_old_crd_dropped(cluster, tmp_path):
    cluster.apply(render.crds(resolve({"version": "v25.10.1"})))
    (policy,) = (item for item in render.objects(resolve({})) if item["kind"] == "ClusterPolicy")
    cluster.kubectl("create", "--validate=false", "--filename=-", input=json.dumps(policy))
    values = tmp_path / "values.yaml"
    values.write_text("{}")
    finding = status(values)["findings"][0]
    assert finding["rule"] == "stale-crd" and "`sandboxWorkloads.mode`" in finding["message"]
