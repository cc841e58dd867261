import itertools
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from harness.cluster import Cluster
from harness.reference import REFERENCE
from harness.registry import PROGRAM as REGISTRY_PROGRAM
from harness.registry import Registry
from harness.stack import Stack
from pulumi_gpu_operator.core.rules import Rule

TOOLCHAIN = ("pulumi", "etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm")

settings.register_profile(
    "repeatable",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_reference: reads the folder that GPUOP_REFERENCE names")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"cluster", "stack", "registry"} & set(item.fixturenames):
            item.add_marker("engine")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    # Runs ahead of pytest's own skip of a test whose parameters, read from the reference folder, came out empty.
    if item.get_closest_marker("needs_reference") and not (REFERENCE / "upstream").is_dir():
        unavailable(f"no reference folder at {REFERENCE}: set GPUOP_REFERENCE")
    if item.get_closest_marker("engine") and (missing := [name for name in TOOLCHAIN if not shutil.which(name)]):
        unavailable(f"not on PATH: {', '.join(missing)}; run the tests with scripts/test")


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(autouse=True, scope="session")
def no_ambient_cluster(tmp_path_factory):
    empty = tmp_path_factory.mktemp("kube") / "empty.kubeconfig"
    empty.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(empty))
        patch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
        patch.delenv("KUBERNETES_SERVICE_PORT", raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def rules_may_not_crash():
    """Users get a crashed rule as a finding. Here it must fail the test, whatever the test asserts."""

    def fail(rule, error):
        raise error

    original = Rule.crashed
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "crashed", fail)
        yield original


@pytest.fixture
def cluster(monkeypatch):
    """A new control plane, which KUBECONFIG points at."""
    with Cluster() as cluster:
        monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
        yield cluster


@pytest.fixture
def stack(request, tmp_path):
    """Makes stacks from the arguments of `Stack` after the folder. They aim at the test's `cluster`, if it has one."""
    numbers = itertools.count()

    def make(program="", **options):
        if "cluster" in request.fixturenames:
            options.setdefault("kubeconfig", request.getfixturevalue("cluster").kubeconfig)
        return Stack(tmp_path / f"stack-{next(numbers)}", program, **options)

    return make


@pytest.fixture
def registry():
    if not shutil.which(REGISTRY_PROGRAM):
        unavailable(f"not on PATH: {REGISTRY_PROGRAM}, from the Debian or Ubuntu package of that name")
    with Registry() as registry:
        yield registry


@pytest.fixture
def promtool():
    if not (program := shutil.which("promtool")):
        unavailable("not on PATH: promtool, from the Debian or Ubuntu package prometheus")
    return program
