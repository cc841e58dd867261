"""What users stored with commit a3ecd6d must open in every later release. Mend the library, never these files."""

import json
from pathlib import Path

import pytest

from harness import mocks
from harness.stored import library_at, read_summary
from stored.programs import as_hook_inputs, registered, short_urn

HERE = Path(__file__).parent
SUMMARIES = json.loads((HERE / "summaries.json").read_text())

PROGRAM = """
    import pulumi, pulumi_gpu_operator as gpu

    pulumi.export("library", gpu.__file__)
    password = pulumi.Output.secret("hunter-two")
    operator = gpu.GpuOperator("gpu", {
        "version": "v26.3.3",
        "wait": {"enabled": False},
        "mirror": {"registry": "mirror.example.com", "login": {"username": "me", "password": password}},
        "driver": {"useNvidiaDriverCRD": True, "repoConfig": {"data": {"a.list": "x"}}},
        "pools": [
            {"name": "a", "gpu": "L4", "nodeNames": ["a-0"], "sharing": {"timeSlicing": {"replicas": 2}}, "driver": {}},
        ],
        **pulumi.Config().get_object("more", {}),
    })
    gpu.NvidiaDriver("own", {"name": "own", "nodeSelector": {"driver": "own"}}, operator=operator)
"""
ACCOUNT = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "jobs", "namespace": "default"}}
JOB = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "training", "namespace": "default"},
    "spec": {
        "nodeName": "a-0",
        "serviceAccountName": "jobs",
        "containers": [{"name": "main", "image": "job", "resources": {"limits": {"nvidia.com/gpu": 1}}}],
    },
}
KINDS = "clusterpolicies,nvidiadrivers,deployments,daemonsets,configmaps,secrets,clusterroles,namespaces,nodes"


def test_every_urn_is_still_registered():
    """A URN that goes deletes an object of everyone who upgrades."""
    today = {short_urn(resource) for resource in registered()}
    assert [urn for urn in (HERE / "urns.txt").read_text().splitlines() if urn not in today] == []


@pytest.mark.parametrize("urn", SUMMARIES)
def test_a_stored_summary_opens_whole(urn):
    stored = SUMMARIES[urn]
    expected = json.loads(stored["summary"])
    for (*parents, last), value in json.loads(stored.get("secrets", "[]")):
        place = expected
        for step in parents:
            place = place[step]
        place[last] = value

    read = mocks.run(lambda: read_summary(as_hook_inputs(stored))).value

    assert read == {"release": expected["values"]["version"], "given": expected["given"], "values": expected["values"]}


def test_a_stack_from_that_commit_updates_in_place_and_stays_guarded(cluster, stack, tmp_path):
    def uids():
        return {(item["kind"], item["metadata"]["name"]): item["metadata"]["uid"] for item in cluster.get(KINDS)}

    def generations():
        return [item["metadata"]["generation"] for item in cluster.get("clusterpolicies,nvidiadrivers")]

    cluster.add_gpu_node("a-0")
    site = stack(PROGRAM)
    todays_environment = dict(site.env)
    released = library_at("a3ecd6d", tmp_path / "released")
    site.env["PYTHONPATH"] = str(released)
    made = site.up()
    assert made.ok, made
    assert Path(site.outputs()["library"]).is_relative_to(released)
    cluster.apply([ACCOUNT])
    cluster.apply([JOB])
    uids_before, generations_before = uids(), generations()
    site.env = todays_environment

    site.configure({"more": {"daemonsets": {"labels": {"team": "ml"}}}})
    evicting = site.up()
    assert not evicting.ok, evicting
    assert "driver-evicts" in evicting.text
    assert generations() == generations_before

    site.configure({})
    updated = site.up()
    assert updated.ok, updated
    assert not Path(site.outputs()["library"]).is_relative_to(released)
    assert [step for step in updated.steps if "replace" in step.op or "delete" in step.op] == []
    assert uids_before.items() <= uids().items()
    assert generations() == generations_before
    assert "hunter-two" not in json.dumps(site.state())
    assert site.preview().steps == []
