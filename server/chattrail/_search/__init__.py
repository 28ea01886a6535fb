"""Searching chats, starting at `search.search`.

`query` parses the text into `terms`, `lookup` asks the index about each term, `matching` confirms
the most promising chats first, and `hits` scores them and cuts their snippets.
"""
