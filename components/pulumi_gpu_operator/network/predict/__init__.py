"""What the Network Operator's controller does with its policies, and with a change to them."""
