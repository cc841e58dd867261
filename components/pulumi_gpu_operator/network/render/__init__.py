"""The Network Operator's Kubernetes objects."""
