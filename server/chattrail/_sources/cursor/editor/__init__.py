"""What the Cursor editor keeps: its `state.vscdb` databases, and its web cache."""
