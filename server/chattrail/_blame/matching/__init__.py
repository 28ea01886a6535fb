"""Finding edits in a text that has since been changed and reformatted. It does no I/O.

`tokens` and `patch` prepare the text and the hunks, `align` finds one in the other, `claims` judges
what was found, and `matcher` runs those steps for each edit of a file.
"""
