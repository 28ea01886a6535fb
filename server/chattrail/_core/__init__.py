"""What all packages share: the model, errors, settings, and one home for each small idea."""
