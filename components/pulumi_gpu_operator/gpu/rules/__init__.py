"""The rules on the GPU Operator's settings, with one module for each topic."""
