"""The cases of the check before a deletion that need a cloud or a rebuilt cluster, on a real API server."""

import pytest

from e2e.programs import start_job
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.removal import Access, Home, Refused, Subject, clear_for_removal, home_of

POOL = Subject("pool", "project/stack", protects_jobs=True, selectors=[{"gpuop/pool": "a"}], cluster_is_named=False)
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "gpu-operator", "uid": "of-the-old-one"}}
INSTALL = Subject("gpu", "project/stack", protects_jobs=True, witness=NAMESPACE)


def test_a_pool_trusts_the_current_context_only_where_its_nodes_were_seen(cluster, monkeypatch):
    access = Access()
    here = home_of(connect(access.target))
    with pytest.raises(Refused, match="nothing shows"):
        clear_for_removal(POOL, access, None)
    assert clear_for_removal(POOL, access, here)

    cluster.add_gpu_node("a-0", labels={"gpuop/pool": "a"})
    assert clear_for_removal(POOL, access, None)
    with pytest.raises(Refused, match="installed in another"):
        clear_for_removal(POOL, access, Home("https://production.example.com", "another"))

    start_job(cluster, "training", "a-0")
    with pytest.raises(Refused, match="training on a-0"):
        clear_for_removal(POOL, access, here)
    monkeypatch.setenv("GPUOP_FORCE_DELETE", "project/stack")
    assert clear_for_removal(POOL, access, here) is None


def test_a_cluster_built_anew_at_the_same_address_passes_unless_it_has_an_install(cluster):
    earlier = Home(cluster.url, "of-the-old-cluster")
    assert clear_for_removal(INSTALL, Access(), earlier) is None

    cluster.kubectl("create", "deployment", "gpu-operator", "--image=operator")
    with pytest.raises(Refused, match="could delete another install"):
        clear_for_removal(INSTALL, Access(), earlier)
