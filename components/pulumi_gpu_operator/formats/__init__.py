"""Other tools' files, read into the model and written from it."""
