"""What the operator will create for a configuration, and what a change to it does."""
