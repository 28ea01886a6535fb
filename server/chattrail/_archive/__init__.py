"""The only code that runs SQL on our archive."""
