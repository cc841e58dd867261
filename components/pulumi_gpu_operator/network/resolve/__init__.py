"""From the Network Operator's settings as written to those in effect."""
