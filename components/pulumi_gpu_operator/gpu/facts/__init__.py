"""Facts about NVIDIA's drivers and operands, each with its source."""
