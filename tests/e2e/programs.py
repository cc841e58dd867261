"""What the end-to-end tests share."""

from pathlib import Path

from harness.jobs import gpu_pod, start_pods
from pulumi_gpu_operator.resources.tokens import OPERAND_TOKENS

ROOT = Path(__file__).parents[2]
NO_WAIT = {"wait": {"enabled": False}}

FROM_CONFIG = """
    import pulumi
    from pulumi_gpu_operator import GpuOperator, args_from_config

    pulumi.export("gpu", GpuOperator("gpu", args_from_config()).outputs)
"""


def settings(**tree):
    return {"gpuOperator": NO_WAIT | tree}


def succeeded(result):
    assert result.ok, result


def object_steps(result):
    """What an operation did to Kubernetes objects, as (operation, kind) pairs."""
    succeeded(result)
    return [(step.op, step.type.rpartition(":")[2]) for step in result.steps if step.type.startswith("kubernetes:")]


def refused(result, *phrases):
    """Asserts a failure that says all the phrases, shows no traceback and touched no object."""
    assert not result.ok, result
    assert "Traceback" not in result.text, result
    assert [phrase for phrase in phrases if phrase not in result.text] == [], result
    assert [step for step in result.steps if step.type.startswith("kubernetes:")] == [], result


def uids(cluster, kinds="clusterpolicies,deployments,daemonsets,serviceaccounts,clusterroles,clusterrolebindings"):
    return {(item["kind"], item["metadata"]["name"]): item["metadata"]["uid"] for item in cluster.get(kinds)}


def start_job(cluster, name, node):
    start_pods(cluster, gpu_pod(name, node, namespace="ml"))


def end_job(cluster, name):
    cluster.kubectl("delete", "pod", name, "--namespace=ml", "--force")


def kept(result, *phrases):
    """Asserts a refusal that says all the phrases and shows no traceback, in which only a gate's deletion began."""
    assert not result.ok, result
    assert "Traceback" not in result.text, result
    assert [phrase for phrase in phrases if phrase not in result.text] == [], result
    # The state may also lose the components that have no objects, and so stand for nothing in the cluster.
    harmless = {"Gate", "AppliedSettings", *(token.rpartition(":")[2] for token in OPERAND_TOKENS.values())}
    deleted = {step.type.rpartition(":")[2] for step in result.steps if "delete" in step.op}
    assert deleted <= harmless, result


def urn_of(stack, type_ending):
    return next(each["urn"] for each in stack.state()["resources"] if each["type"].endswith(type_ending))
