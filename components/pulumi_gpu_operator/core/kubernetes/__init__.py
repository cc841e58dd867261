"""Kubernetes' own types, and helpers that build its objects."""
