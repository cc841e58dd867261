"""The standard alerts: their queries, the metrics that they read, and the objects that hold them."""
