"""Decides a rollout's next step from facts. `cluster/rollout` reads the facts and carries the step out."""
