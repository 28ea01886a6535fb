"""Searching chats, starting at `search.search`.

`query` parses the text into `terms`, `lookup` asks the index about each, and `ranking` orders the
chats by that alone. For the first few, `matching` reads what the index cannot tell, `hits` finds
the best turn, and `snippets` cuts a line from it.
"""
