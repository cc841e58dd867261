"""The Kubernetes objects of Node Feature Discovery."""
