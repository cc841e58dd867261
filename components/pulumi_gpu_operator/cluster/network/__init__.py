"""The Network Operator in a live cluster. Import these only for a cluster or a description that has it."""
