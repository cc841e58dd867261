"""The rules for the Network Operator's settings."""
