"""Every type and error that `History` returns or raises."""
