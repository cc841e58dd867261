"""The settings that describe a cluster's nodes and surroundings."""
