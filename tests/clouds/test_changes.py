"""Changes that a cloud would get wrong, and those that a new version of this library brings."""

import pytest

from clouds.test_pools import described
from pulumi_gpu_operator.core.tree import copied, remove
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.resolve.stored import stored_config


@pytest.mark.parametrize(
    ("where", "own", "cloud"),
    [
        ("oke", None, {"spot": True}),
        ("oke", None, {"reservation": "kept"}),
        ("oke", None, {"tags": {"team": "ml"}}),
        ("oke", {"nsgIds": ["a"]}, None),
        ("oke", {"sshPublicKey": "key"}, None),
        ("gke", {"serviceAccount": "nodes"}, None),
    ],
)
def test_removing_what_the_provider_cannot_clear_is_stopped_even_in_an_empty_pool(where, own, cloud):
    with_it, without = resolve(described(where, own, cloud, nodes=0)), resolve(described(where, nodes=0))
    (risk,) = [each for each in impact(with_it, without).risks if each.is_hazard]
    assert (risk.finding.rule, risk.nodes) == ("setting-not-cleared", None)
    assert impact(without, with_it).hazards == []


def test_an_aks_pool_that_was_sent_plain_ubuntu_is_not_reimaged_unasked():
    today = resolve(described("aks", os="ubuntu24.04"))
    values = copied(today.values)
    remove(values, ("pools", 0, "cloud", "aks", "osSku"))
    stored = stored_config(today.given, values)
    assert [each.rule for each in impact(stored, today).hazards] == ["nodes-replaced"]
    assert impact(stored, resolve(described("aks", {"osSku": "Ubuntu"}, os="ubuntu24.04"))).risks == ()


def test_adding_efa_replaces_a_node_groups_nodes():
    before, after = (described("eks", shape="p5.48xlarge", fabric=fabric) for fabric in (None, {"type": "efa"}))
    assert [each.rule for each in impact(resolve(before), resolve(after)).hazards] == ["nodes-replaced"]
    assert [each.rule for each in impact(resolve(after), resolve(before)).warnings] == ["efa-plugin-changes"]
