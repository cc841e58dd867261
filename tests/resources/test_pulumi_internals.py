"""What we rely on in Pulumi's private API. A failure here after an upgrade of the SDK names the call that changed."""

import asyncio
import subprocess
import sys

import pulumi
import pytest

from harness import mocks
from pulumi_gpu_operator.resources import pulumi_internals as internals


def value_from(coroutine_function, **options):
    return mocks.run(coroutine_function, **options).value


def thing(**inputs):
    return pulumi.CustomResource("test:index:Thing", "thing", inputs)


def test_mocks_are_recognised_without_a_switch():
    assert value_from(internals.mocked) is True
    # In a process of its own, since a test that calls `set_mocks` leaves them set.
    program = f"from {internals.__name__} import mocked; print(mocked())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_an_output_gives_its_value_or_says_that_it_is_unknown():
    async def program():
        partly_known = pulumi.Output.from_input({"id": thing().id})
        outputs = [pulumi.Output.secret({"a": 1}), pulumi.Output.from_input(None), partly_known]
        values = [await internals.await_output(output) for output in outputs]
        return ["not known" if value is pulumi.UNKNOWN else value for value in values]

    assert value_from(program) == [{"a": 1}, None, {"id": "thing-id"}]
    assert value_from(program, preview=True) == [{"a": 1}, None, "not known"]


def test_a_failed_output_raises_and_does_not_hang():
    caught = []

    async def program():
        try:
            await internals.await_output(pulumi.Output.from_input(0).apply(lambda zero: 1 / zero))
        except ZeroDivisionError as error:
            caught.append(error)

    with pytest.raises(ZeroDivisionError):
        mocks.run(program)
    assert caught


def test_an_unset_property_is_told_from_an_unknown_one():
    async def program():
        resource = thing(given="a", unset=None)
        outputs = [resource.given, resource.unset, pulumi.Output.from_input(pulumi.UNKNOWN)]
        values = [await internals.await_optional_output(output) for output in outputs]
        return ["not known" if value is pulumi.UNKNOWN else value for value in values]

    assert value_from(program, preview=True) == ["a", None, "not known"]


def test_a_secret_is_recognised():
    async def program():
        return [await internals.is_secret(make("a")) for make in (pulumi.Output.secret, pulumi.Output.from_input)]

    assert value_from(program) == [True, False]


def test_registration_gives_the_urn():
    run = mocks.run(lambda: internals.registered(thing()))
    assert run.value == run.one("Thing").urn


def test_a_message_goes_to_a_resource_that_is_not_registered_yet():
    requests = []

    async def program():
        pulumi.runtime.settings.get_engine().Log = requests.append
        pulumi.log.warn("slow", internals.log_target("urn:pulumi:stack::project::test:index:Thing::thing"))
        await asyncio.sleep(0.01)

    mocks.run(program)
    assert [request.urn for request in requests if request.message == "slow"] == [
        "urn:pulumi:stack::project::test:index:Thing::thing"
    ]


@pytest.mark.parametrize("sdk_has_it", [True, False])
def test_starting_the_loop_runs_waiting_work_and_is_optional(sdk_has_it, monkeypatch):
    def program():
        ran = []
        asyncio.get_running_loop().call_soon(ran.append, True)
        with monkeypatch.context() as patch:
            if not sdk_has_it:
                patch.setitem(sys.modules, "pulumi.runtime.sync_await", None)
            internals.send_earlier_resources()
        return bool(ran)

    assert value_from(program) is sdk_has_it
