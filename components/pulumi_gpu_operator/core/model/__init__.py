"""The base class of all settings, and the settings read as data."""
