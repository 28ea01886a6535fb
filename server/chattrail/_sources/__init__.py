"""The only code that knows anyone else's formats."""
