"""What can happen to one node. Each function returns the node as it should be written."""

from dataclasses import replace

from .facts import (
    CORDON_REQUIRED,
    POD_RESTART_REQUIRED,
    UNCORDON_REQUIRED,
    UPGRADE_DONE,
    UPGRADE_FAILED,
    UPGRADE_REQUIRED,
    VALIDATION_REQUIRED,
    Facts,
    LayoutHold,
    Mark,
    RolloutNode,
)
from .judgement import judge

# An update holds layouts just before it writes them. After this long, it has died in between.
_LAYOUT_WRITE_SECONDS = 600


def keep_waiting(node: RolloutNode) -> RolloutNode:
    """The skip label keeps the operator from starting on a node that someone cordons."""
    if node.held:
        return node
    return replace(node, mark=node.mark or Mark(), skipped=True)


def hold_layout(node: RolloutNode, wanted: str, now: float) -> RolloutNode:
    """Keeps the MIG manager off a node that is about to be given another layout."""
    hold = node.layout_hold
    if hold is None and wanted == node.layout:
        return node
    hold = LayoutHold(hold.had if hold else node.layout, wanted, now)
    return replace(node, mark=node.mark or Mark(), skipped=True, layout_hold=hold, manager_off=True)


def hold(node: RolloutNode) -> RolloutNode:
    node = withdraw(node)
    return replace(node, mark=node.mark or Mark(), skipped=True, held=True)


def unhold(node: RolloutNode) -> RolloutNode:
    """A node that failed is tried again."""
    if node.mark and node.mark.phase == "failed":
        return replace(node, mark=node.mark._replace(change=""), held=False)
    return keep_waiting(replace(node, held=False)) if node.held else node


def admit(node: RolloutNode, facts: Facts) -> RolloutNode:
    daemon_set = node.driver.daemon_set if node.driver else ""
    mark = Mark("emptying", facts.now, facts.change, owns_cordon=True, daemon_set=daemon_set)
    return replace(node, mark=mark, skipped=True, cordoned=True)


def withdraw(node: RolloutNode) -> RolloutNode:
    """Gives back a node that was only being emptied."""
    if node.mark is None or node.mark.phase != "emptying" or node.mark.touched:
        return node
    return replace(node, mark=Mark(), cordoned=False, keeps_cordon=False)


def unmark(node: RolloutNode) -> RolloutNode:
    """Leaves the node to the operator. The user's hold stays, as the skip label alone."""
    if node.mark is None:
        return node
    return replace(node, mark=None, skipped=node.held, cordoned=node.cordoned and not node.mark.owns_cordon)


def cordon(node: RolloutNode) -> RolloutNode:
    if node.cordoned or node.mark is None:
        return node
    return replace(node, mark=node.mark._replace(owns_cordon=True), cordoned=True)


def start(node: RolloutNode, facts: Facts) -> RolloutNode:
    """Begins the change of an empty node: its layout first, since the driver's validation needs working GPUs."""
    assert node.mark
    gpus = node.mark.gpus_before if node.mark.touched else sum(node.allocatable.values())
    mark = node.mark._replace(phase="changing", since=facts.now, change=facts.change, touched=True, gpus_before=gpus)
    if node.needs_layout:
        if node.has_manager_pod or not node.manager_off:
            # Only a new pod looks at a layout whose name stays the same.
            return replace(node, manager_off=True)
        # Without the last `success`, the next one is about this layout.
        node = replace(node, mark=mark._replace(new_layout=True), layout_hold=None, manager_off=False, layout_state="")
        has_broken_driver = node.driver is not None and node.needs_driver and not node.driver.ready
        return replace(node, upgrade_state=CORDON_REQUIRED, keeps_cordon=True) if has_broken_driver else node
    if node.upgrade_state in ("", UPGRADE_DONE):
        # The operator has yet to notice the new driver, and would overwrite our state when it does.
        return node
    # This state starts a node despite `maxUnavailable` and the skip label, and wakes the operator in every release.
    handed_over = mark._replace(owns_cordon=False)
    return replace(node, mark=handed_over, upgrade_state=CORDON_REQUIRED, keeps_cordon=not mark.owns_cordon)


def follow(node: RolloutNode, facts: Facts) -> RolloutNode:
    """All that does not depend on the other nodes."""
    node = _follow_layout(node, facts)
    if node.mark and not node.skipped:
        node = replace(node, skipped=True)
    if node.phase in ("changing", "failed"):
        return node if node.is_set_aside else _follow_change(node, facts)
    if node.phase == "emptying":
        return node
    if node.is_mid_upgrade:
        return _adopt(node, facts)
    if node.needs_change and node.phase == "passed":
        return replace(node, mark=Mark())
    if node.needs_change or facts.paused:
        node = keep_waiting(node)
    return _leave_queue(node, facts)


def _follow_layout(node: RolloutNode, facts: Facts) -> RolloutNode:
    hold = node.layout_hold
    if hold is None or not facts.settled:
        return node
    if node.awaits_layout_file:
        is_abandoned = facts.now - hold.since > _LAYOUT_WRITE_SECONDS
        return replace(node, layout_hold=hold._replace(wanted=node.layout)) if is_abandoned else node
    return node if node.needs_layout else replace(node, layout_hold=None, manager_off=False)


def _leave_queue(node: RolloutNode, facts: Facts) -> RolloutNode:
    """After a rollback the operator keeps untouched nodes queued. Without a state, it judges them afresh."""
    if facts.settled and node.upgrade_state == UPGRADE_REQUIRED and node.driver and node.driver.current:
        return replace(node, upgrade_state="", keeps_cordon=False)
    return node


def _adopt(node: RolloutNode, facts: Facts) -> RolloutNode:
    """The operator started on it by itself. With no change named, one that has failed is tried again."""
    change = "" if node.upgrade_state == UPGRADE_FAILED else facts.change
    return replace(node, mark=Mark("changing", facts.now, change, touched=True), skipped=True)


def _follow_change(node: RolloutNode, facts: Facts) -> RolloutNode:
    assert node.mark
    mark = node.mark
    if mark.change != facts.change:
        if mark.new_layout and node.layout_state == "failed" and node.layout_hold is None:
            node = replace(node, layout_hold=LayoutHold("", node.layout, facts.now), manager_off=True)
        if node.needs_change:
            return _empty_again(node, facts)
        return resume_change(node, facts)
    layout_is_done = not mark.new_layout or node.layout_state == "success"
    if node.needs_layout or (node.needs_driver and layout_is_done and not node.is_mid_upgrade):
        return _empty_again(node, facts)

    outcome = judge(node).outcome
    if outcome == "passed":
        passed = mark._replace(phase="passed", since=facts.now, owns_cordon=False, recovering=False)
        return replace(node, mark=passed, cordoned=node.cordoned and not mark.owns_cordon)
    node = _hurry_operator(_leave_queue(node, facts))
    if outcome == "failed" or facts.now - mark.since > facts.plan.node_timeout_seconds:
        return cordon(replace(node, mark=mark._replace(phase="failed", recovering=True)))
    node = replace(node, mark=mark._replace(phase="changing", owns_cordon=mark.owns_cordon and node.cordoned))
    # The operator uncordons a node whose validation has timed out.
    return node if node.validated else cordon(node)


def resume_change(node: RolloutNode, facts: Facts) -> RolloutNode:
    """For a touched node that has all that is now wanted, and only needs to be judged."""
    assert node.mark
    return replace(node, mark=node.mark._replace(phase="changing", since=facts.now, change=facts.change))


def _empty_again(node: RolloutNode, facts: Facts) -> RolloutNode:
    assert node.mark
    is_operators_cordon = node.is_mid_upgrade and not node.keeps_cordon
    owns_cordon = node.mark.owns_cordon or is_operators_cordon
    mark = node.mark._replace(phase="emptying", since=facts.now, change=facts.change, owns_cordon=owns_cordon)
    return cordon(replace(node, mark=mark))


def _hurry_operator(node: RolloutNode) -> RolloutNode:
    """The operator watches no pods, and would take up to two minutes to write each of these states itself."""
    if not (node.driver and node.driver.current and node.driver.ready):
        return node
    if node.upgrade_state == POD_RESTART_REQUIRED:
        return replace(node, upgrade_state=VALIDATION_REQUIRED)
    if node.upgrade_state in (VALIDATION_REQUIRED, UPGRADE_FAILED) and node.validated:
        return replace(node, upgrade_state=UPGRADE_DONE if node.keeps_cordon else UNCORDON_REQUIRED, keeps_cordon=False)
    return node
