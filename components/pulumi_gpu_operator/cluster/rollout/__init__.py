"""Reads a rollout's facts from a cluster, and carries out the steps that `stack/rollout` decides."""
