"""The pure step, in simulations."""

import random
from dataclasses import replace

import pytest

from cluster.rollout.world import World
from pulumi_gpu_operator.core.kubernetes.units import share_of
from pulumi_gpu_operator.stack.rollout import moves
from pulumi_gpu_operator.stack.rollout.facts import Judgement
from pulumi_gpu_operator.stack.rollout.judgement import awaits_acceptance
from pulumi_gpu_operator.stack.rollout.plan import Plan
from pulumi_gpu_operator.stack.rollout.progress import progress_of
from pulumi_gpu_operator.stack.rollout.step import Write, next_step

GOOD = [{"version": "new"}, {"layout": "halves"}, {"version": "new", "layout": "sevenths"}]
BAD = [{"version": "unpullable"}, {"version": "crashing"}, {"version": "invalid"}, {"layout": "impossible"}]
BACK = {"version": "old", "layout": "whole"}


def disturb(world, chance, *, may_join):
    """What happens to a cluster while a rollout runs."""
    name = chance.choice(list(world.nodes))
    node, roll = world.nodes[name], chance.random()
    if roll < 0.3 and not node.cordoned and not node.is_mid_upgrade and node.phase != "changing":
        world.add_job(name, obstacle=chance.choice(["", "", "has no controller"]))
    elif roll < 0.6:
        world.end_jobs(name)
    elif roll < 0.68 and not node.cordoned and not node.is_out:
        world.strangers_cordons.add(name)
        world.edit(name, cordoned=True)
    elif roll < 0.76 and name in world.strangers_cordons:
        assert node.cordoned, "someone else's cordon was lifted"
        if not node.is_out:
            world.strangers_cordons.remove(name)
            world.edit(name, cordoned=False)
    elif roll < 0.79 and may_join and len(world.nodes) < 14:
        world.join()
    elif roll < 0.83:
        world.paused = not world.paused


def assert_at_rest(world):
    assert not world.out_of_service and not world.harmed
    for node in world.nodes.values():
        assert (node.driver.version, world.applied[node.name]) == (world.version, world.layout)
        assert (node.upgrade_state, node.validated) == ("upgrade-done", True)
        assert not (node.mark or node.skipped or node.keeps_cordon or node.manager_off or node.layout_hold), node


@pytest.mark.parametrize("seed", range(60))
def test_whatever_happens_the_wave_holds_no_job_dies_and_no_cordon_is_left(seed):
    chance = random.Random(seed)
    plan = Plan(
        canary=chance.choice([0, 1, 2, "25%"]),
        wave=chance.choice([1, 1, 3, "30%"]),
        evict_after_seconds=chance.choice([None, None, 0, 60]),
        node_timeout_seconds=400,
    )
    world = World(plan, chance.randint(2, 10), seed)
    changes = [*chance.sample([*GOOD, *BAD, BACK], 2), {**BACK, **chance.choice([*GOOD, BACK])}]
    for change in changes:
        world.update(**change)
        is_good = world.version in ("old", "new") and world.layout != "impossible"
        for _ in range(chance.randint(3, 80)):
            disturb(world, chance, may_join=is_good)
            if chance.random() < 0.8:
                world.step(killed=chance.random() < 0.2)
            assert len(world.out_of_service) <= share_of(plan.wave, len(world.nodes))
            world.tick()
    assert not [job for job in world.evicted if job.obstacle or plan.evict_after_seconds is None]

    world.paused = False
    for name, node in world.nodes.items():
        world.end_jobs(name)
        if name in world.strangers_cordons:
            assert node.cordoned
            world.edit(name, cordoned=False)
    world.strangers_cordons.clear()
    assert world.run().finished
    assert_at_rest(world)


@pytest.mark.parametrize("change", BAD, ids=str)
def test_a_bad_change_costs_one_node_and_going_back_touches_no_other(change):
    world = World(Plan(wave=5), 10)
    world.update(**change)
    halt = world.run().halt
    assert halt.kind == "failed" and "Node n00 failed" in halt.message
    for _ in range(50):
        world.tick()
        world.step()
    assert world.out_of_service == {"n00"}

    world.update(**BACK)
    assert world.run().finished
    assert {*world.restarted, *world.relaid} == {"n00"}
    assert_at_rest(world)


def widths(world):
    """The sets of nodes that the rollout has out, as they grow."""
    seen = []
    while not world.step().finished:
        out = {name for name, node in world.nodes.items() if node.is_out}
        if not seen or not out <= seen[-1]:
            seen.append(out)
        world.tick()
    return seen


def test_the_canary_goes_alone_and_a_node_that_joins_does_not_count_as_one():
    world = World(Plan(wave="50%"), 7)
    world.update("new")
    world.join()
    assert widths(world)[:2] == [{"n00"}, {"n01", "n02", "n03", "n04"}]


def test_named_canaries_go_first_and_a_wrong_name_stops_everything():
    world = World(Plan(canary_nodes=("n03", "n05"), wave=3), 8)
    world.update("new")
    assert widths(world)[:2] == [{"n03", "n05"}, {"n00", "n01", "n02"}]

    world.plan = Plan(canary_nodes=("typo",))
    world.update("old")
    assert "typo is not a GPU node" in world.run().halt.message and not world.out_of_service


def test_each_driver_gets_one_node_before_its_others_start():
    world = World(Plan(wave=4), 6)
    world.update("new")
    while world.nodes["n00"].phase != "passed":
        world.tick()
        world.step()
    for name in ("n03", "n04", "n05"):
        world.edit(name, driver=world.nodes[name].driver._replace(daemon_set="others"))
    world.step()
    assert world.out_of_service == {"n01", "n02", "n03"}


def test_idle_nodes_go_first_and_a_busy_one_waits_cordoned_until_a_pause_gives_it_back():
    world = World(Plan(), 3)
    world.add_job("n00")
    world.update("new")
    assert not world.run(200).finished
    assert (world.restarted, world.out_of_service, world.evicted) == (["n01", "n02"], {"n00"}, [])
    world.paused = True
    world.step()
    assert not world.out_of_service


def test_eviction_waits_for_its_deadline_and_a_node_that_cannot_be_emptied_is_not_cordoned():
    world = World(Plan(evict_after_seconds=100), 2)
    world.add_job("n00", obstacle="has no controller")
    world.add_job("n01")
    world.update("new")
    world.run(10)
    assert not world.evicted
    step = world.run(100)
    assert (len(world.evicted), world.restarted, world.out_of_service) == (1, ["n01"], set())
    blocked = progress_of(world.facts(), step).nodes[0]
    assert (blocked.name, blocked.state) == ("n00", "blocked") and "has no controller" in blocked.detail


def test_a_taint_that_stalls_the_operator_is_named_before_any_node_is_cordoned():
    world = World(Plan(), 3)
    world.edit("n02", ready=False, stalling_taint="node.kubernetes.io/unreachable:NoSchedule")
    world.update("new")
    assert "n02 has the taint node.kubernetes.io/unreachable" in world.run().halt.message
    assert not world.out_of_service


def test_nothing_starts_while_a_node_that_passed_has_lost_a_gpu():
    world = World(Plan(), 3)
    world.update("new")
    while world.nodes["n00"].phase != "passed":
        world.tick()
        world.step()
    world.edit("n00", allocatable={"nvidia.com/gpu": 7})
    assert "advertises 7 nvidia.com/gpu" in world.run(20).halt.message and not world.out_of_service


def test_holding_a_failed_node_lets_the_others_go_on():
    world = World(Plan(), 3)
    world.update("new")
    while not awaits_acceptance(world.facts().nodes[0]):
        world.step()
        world.tick()
    world.edit("n00", acceptance=Judgement("failed", "its CUDA test failed"))
    assert world.run().halt.message == "Node n00 failed: its CUDA test failed."
    world.write([Write(world.nodes["n00"], moves.hold(world.nodes["n00"]))])
    assert world.run().finished
    assert (world.restarted, world.out_of_service) == (["n00", "n01", "n02"], {"n00"})


def test_two_loops_that_admit_at_once_start_no_more_than_the_wave():
    world = World(Plan(), 3)
    world.update("new")
    world.tick()
    facts = world.facts()
    for nodes in (facts.nodes, facts.nodes[1:]):
        world.write(next_step(replace(facts, nodes=nodes)).writes)
    assert len(world.out_of_service) == 2
    world.now += 10
    world.step()
    assert world.out_of_service == {"n00"}
