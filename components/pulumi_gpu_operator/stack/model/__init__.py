"""The settings classes at the top of a description."""
