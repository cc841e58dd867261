"""The wait inside `pulumi up`."""

from standin import StandIn

PROGRAM = """
    import pulumi
    import pulumi_kubernetes as k8s
    import pulumi_gpu_operator as gpu

    wait = gpu.Wait(timeout_seconds=pulumi.Config().require_int("seconds"))
    toolkit = gpu.Toolkit(repository=pulumi.Output.secret("hunter.example.com"))
    operator = gpu.GpuOperator("gpu", gpu.GpuOperatorArgs(wait=wait, toolkit=toolkit))
    k8s.core.v1.ConfigMap("job", metadata={"name": "job"}, opts=pulumi.ResourceOptions(depends_on=[operator]))
    pulumi.export("status", [operator.state, operator.operand_namespace, operator.conditions])
"""

LONE_DRIVER = """
    import pulumi, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    operator = gpu.GpuOperator("gpu", {
        "driver": {"useNvidiaDriverCRD": True},
        "nvidiaDrivers": [],
        "pools": [{"name": "all", "gpusPerNode": config.get_int("gpus", 8)}],
        "wait": {"timeoutSeconds": config.get_int("seconds", 120)},
    })
    gpu.NvidiaDriver("a", {"name": "a", "version": config.get("version", "580.95.05")}, operator=operator)
"""

# Each of the library's reads is turned away once, as a busy API server does.
THROTTLED = """
    import os, httpx2

    send, turned_away = httpx2.HTTPTransport.handle_request, set()

    def throttled(transport, request):
        if request.method != "GET" or request.url.path in turned_away:
            turned_away.discard(request.url.path)
            return send(transport, request)
        turned_away.add(request.url.path)
        with open(os.environ["THROTTLED"], "a") as log:
            print(request.url.path, file=log)
        return httpx2.Response(429, headers={"Retry-After": "0"}, json={"message": "too many requests"})

    httpx2.HTTPTransport.handle_request = throttled
"""


def test_a_failed_wait_holds_dependants_and_is_tried_again(cluster, stack):
    cluster.add_gpu_node("a")
    project = stack(PROGRAM, config={"seconds": 15})
    with StandIn(cluster) as standin:
        standin.missing_images = {"container-toolkit"}
        failed = project.up()
        assert not failed.ok and "cannot pull [hidden]/container-toolkit" in failed.text
        assert "Traceback" not in failed.text and "hunter" not in failed.text + str(failed.events)
        assert cluster.get("configmap", "job", "default") is None

        # The program is the same, and so is every object.
        project.configure({"seconds": 2})
        again = project.up("--continue-on-error")
        assert not again.ok and "Traceback" not in again.text, again
        assert (refreshed := project.refresh("--run-program")).ok, refreshed
        assert cluster.get("configmap", "job", "default") is None

        standin.missing_images = set()
        project.configure({"seconds": 120})
        assert (passed := project.up()).ok, passed
    assert cluster.get("configmap", "job", "default")
    state, namespace, conditions = project.outputs()["status"]
    assert (state, namespace, conditions[0]["reason"]) == ("ready", "gpu-operator", "Reconciled")


def test_a_change_to_a_lone_driver_or_to_a_pool_alone_is_waited_for_on_a_busy_server(cluster, stack, tmp_path):
    cluster.add_gpu_node("a")
    log = tmp_path / "throttled"
    project = stack(LONE_DRIVER + THROTTLED, env={"THROTTLED": str(log)})
    with StandIn(cluster) as standin:
        assert (installed := project.up()).ok, installed
        assert "/clusterpolicies/cluster-policy" in log.read_text()

        project.configure({"gpus": 16, "seconds": 2})
        assert "advertise 8 nvidia.com/gpu, and the plan says 16" in project.up().text

        standin.missing_images = {"580.1.1"}
        project.configure({"version": "580.1.1", "seconds": 2})
        assert "The GPUs are not ready" in project.up().text
    assert (destroyed := project.destroy("--run-program")).ok, destroyed
