"""What all packages share: the version, the model, errors, settings, paths, text and times."""

__version__ = "0.2.0"
