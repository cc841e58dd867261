"""What the products share: pools, GPUs, machine shapes, platforms and the mirror."""
