"""Node Feature Discovery."""
