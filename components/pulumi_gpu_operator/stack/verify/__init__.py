"""Acceptance tests: which run where, their Jobs, and what their output means. Nothing here talks to a cluster."""
