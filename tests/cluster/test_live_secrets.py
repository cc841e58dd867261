"""Which live values a takeover treats as secrets."""

import json

import pytest

from pulumi_gpu_operator.cluster.live_secrets import Declared, exposure
from pulumi_gpu_operator.core.tree import merge

ENV = ("spec", "template", "spec", "containers", 0, "env")
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def deployment(**variables):
    container = {"name": "main", "env": [{"name": name, "value": value} for name, value in variables.items()]}
    metadata = {"name": "gpu-operator", "namespace": "gpus", "uid": "1234"}
    spec = {"template": {"spec": {"containers": [container]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def declared(manifest, *secret):
    result = Declared()
    result.add(manifest, secret)
    return result


def annotated(manifest, annotations):
    return merge(manifest, {"metadata": {"annotations": annotations}})


@pytest.mark.parametrize(
    ("live", "exposed"),
    [
        ({"PLAIN": "x", "LOGIN": "an older value"}, ["LOGIN"]),
        ({"RENAMED": "--login=open-sesame"}, ["RENAMED"]),
        ({"DROPPED": "http://me:pass@proxy:3128"}, ["DROPPED"]),
        ({"NGC_API_KEY": "abc"}, ["NGC_API_KEY"]),
        ({"LOGIN": "", "PLAIN": "changed", "OTHER": "http://proxy:3128"}, []),
        ({"LABEL_KEY": "example.com/pool"}, []),
    ],
)
def test_a_built_in_object_is_searched_by_place_by_value_and_by_look(live, exposed):
    desired = deployment(LOGIN="open-sesame", PLAIN="x", LABEL_KEY="example.com/pool")
    found = exposure(deployment(**live), declared(desired, (*ENV, 0, "value")))
    assert [path[-2] for path in found.unmaskable] == exposed


def test_a_short_secret_and_a_secret_namespace_are_not_found_everywhere():
    secret = declared(deployment(A="1"), (*ENV, 0, "value"), ("metadata", "namespace"))
    assert exposure(deployment(B="10"), secret).unmaskable == []


def test_a_custom_resource_is_masked_only_where_it_may_hold_a_secret():
    def policy(**variables):
        return deployment(**variables) | {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy"}

    assert exposure(policy(A="b"), Declared()).maskable == []
    assert exposure(annotated(policy(A="b"), {LAST_APPLIED: "{}"}), Declared()).maskable == ["metadata"]
    with_password = exposure(policy(PASSWORD="b"), Declared())
    assert (with_password.maskable, with_password.unmaskable) == (["spec"], [])


def test_a_copy_of_a_secret_in_another_tools_annotation_is_found():
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"k": "b3Blbi1zZXNhbWU="}}
    copy = json.dumps(secret)
    assert exposure(annotated(secret, {LAST_APPLIED: copy}), Declared()).unmaskable == []
    found = exposure(annotated(secret, {"kapp.k14s.io/original": copy}), Declared())
    assert found.unmaskable == [("metadata", "annotations", "kapp.k14s.io/original")]
