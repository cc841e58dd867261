"""Writes the model as Helm values, Python, stack files, schemas and lists of images to copy."""
