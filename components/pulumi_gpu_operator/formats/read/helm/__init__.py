"""Reads values for NVIDIA's chart as Helm would apply them."""
