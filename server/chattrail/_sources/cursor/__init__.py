"""Readers of the `state.vscdb` files of the Cursor editor."""
