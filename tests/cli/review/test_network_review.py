"""`gpuop review` on installs of the Network Operator."""

DRIVER = {
    "image": "doca-driver",
    "repository": "nvcr.io/nvidia/mellanox",
    "version": "doca3.4.1-26.04-1.1.0.0-1",
    "upgradePolicy": {"autoUpgrade": True, "drain": {"force": True, "deleteEmptyDir": True}},
}


def release(chart="network-operator", version="26.1.2", **values):
    spec = {"chart": {"spec": {"chart": chart, "version": version}}, "values": values}
    return {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": chart}, "spec": spec}


def policy(**spec):
    metadata, spec = {"name": "nic-cluster-policy"}, {"ofedDriver": DRIVER, **spec}
    return {"apiVersion": "mellanox.com/v1alpha1", "kind": "NicClusterPolicy", "metadata": metadata, "spec": spec}


BASE = {
    "gpu/release.yaml": release("gpu-operator", "v26.7.0"),
    "nics/release.yaml": release(),
    "config/policy.yaml": policy(),
    "network-operator/values.yaml": {"nfd": {"enabled": False}},
    "sriov/release.yaml": release("sriov-network-operator", "1.5.0"),
}


def test_each_form_is_found_and_judged(repo):
    repo.commit(BASE)

    def rules_after(files, *arguments):
        review = repo.review(BASE | files, *arguments)
        return [[each["rule"] for each in (*one["hazards"], *one["findings"])] for one in review["installs"]]

    assert rules_after({"nics/release.yaml": release(operator={"resources": {"limits": {"cpu": "1"}}})}) == [[]]
    assert rules_after({"sriov/release.yaml": release("sriov-network-operator", "1.6.0")}) == []
    assert rules_after({"config/policy.yaml": policy(tolerations=[{"operator": "Exists"}])}) == [["nic-driver-drains"]]
    dead = {"nfd": {"enabled": False}, "ofedDriver": {"deploy": True}}
    assert rules_after({"network-operator/values.yaml": dead}) == [["ignored-key"]]
    # A release that is given for the others must not hide this one's upgrade.
    upgrade = {"nics/release.yaml": release(version="26.4.1")}
    assert rules_after(upgrade, "--network-release=v26.4.1", "--release=v26.7.0") == [["nic-driver-drains"]]
    assert rules_after({"nics/release.yaml": release(version="26.7.9")}) == [["impact-unknown", "unknown-release"]]
