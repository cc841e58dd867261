"""The GPU Operator's settings, with one module for each operand."""
