"""The GPU Operator's settings that follow from the platform, the pools and the proxy."""
