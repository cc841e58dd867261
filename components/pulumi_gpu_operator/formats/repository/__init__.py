"""A Git repository at two revisions: the installs that it holds, and those that a change touches."""
