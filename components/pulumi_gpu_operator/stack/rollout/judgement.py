"""Whether a node works after its change. The operator's `upgrade-done` does not tell."""

from .facts import PASSED, UPGRADE_DONE, UPGRADE_FAILED, Judgement, RolloutNode


def judge(node: RolloutNode) -> Judgement:
    own = health(node)
    return node.acceptance if own == PASSED else own


def awaits_acceptance(node: RolloutNode) -> bool:
    """Whether an acceptance test is all that is left of the node's judgement."""
    return node.phase in ("changing", "failed") and not node.is_set_aside and health(node) == PASSED


def health(node: RolloutNode) -> Judgement:
    checks = (_failure, _layout, _driver, _operands, _resources)
    return next((found for check in checks if (found := check(node))), PASSED)


def _failure(node: RolloutNode) -> Judgement | None:
    driver = node.driver
    if driver and driver.current and driver.cannot_pull:
        return Judgement("failed", f"its driver pod {driver.problem}")
    if node.upgrade_state == UPGRADE_FAILED and not (driver and driver.current and driver.ready):
        detail = f", and its driver pod {driver.problem}" if driver and driver.problem else ""
        return Judgement("failed", f"the operator reports `{UPGRADE_FAILED}`{detail}")
    if node.mark and node.mark.new_layout and node.layout_state == "failed":
        return Judgement("failed", "the MIG manager could not apply the layout, and its log there says why")
    return None


def _layout(node: RolloutNode) -> Judgement | None:
    if node.mark and node.mark.new_layout and node.layout_state != "success":
        return Judgement("pending", "the MIG manager has not yet applied the layout")
    return None


def _driver(node: RolloutNode) -> Judgement | None:
    if node.driver is None and not node.upgrade_state:
        # The driver comes with the node's image.
        return None
    if node.driver is None or not node.driver.current:
        return Judgement("pending", "its driver pod is being replaced")
    if not node.driver.ready:
        return Judgement("pending", f"its driver pod {node.driver.problem or 'is not ready'}")
    return None


def _operands(node: RolloutNode) -> Judgement | None:
    if not node.ready:
        return Judgement("pending", "the node is not ready")
    if not node.validated:
        return Judgement("pending", "its validator is not ready")
    if node.upgrade_state not in ("", UPGRADE_DONE):
        return Judgement("pending", f"the operator is at `{node.upgrade_state}`")
    return None


def _resources(node: RolloutNode) -> Judgement | None:
    is_new_layout = bool(node.mark and node.mark.new_layout)
    if node.planned:
        # After a new layout, a surplus is what is left of the old one.
        leftovers = dict.fromkeys(node.allocatable, 0) if is_new_layout else {}
        for resource, planned in {**leftovers, **node.planned}.items():
            found = node.allocatable.get(resource, 0)
            if found < planned or (is_new_layout and found > planned):
                return Judgement("pending", f"it advertises {found} {resource}, and the plan says {planned}")
        return None
    before, found = node.mark.gpus_before if node.mark else 0, sum(node.allocatable.values())
    least = min(before, 1) if is_new_layout else before
    if found < least:
        return Judgement("pending", f"it advertises {found} GPUs, and had {before} before")
    return None
