"""The rules on the Network Operator's add-on."""
