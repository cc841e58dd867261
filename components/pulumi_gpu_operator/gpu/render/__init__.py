"""The Kubernetes objects of the GPU Operator."""
