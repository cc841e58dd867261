"""The Network Operator's settings. Only a description that has the operator imports them."""
