"""Finds misspelt settings in the source, without running it. See "Checked settings" in docs/development.md."""
