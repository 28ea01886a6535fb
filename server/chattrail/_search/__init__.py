"""Searching chats, starting at `search.search`.

`query` parses the text into `terms`, `lookup` asks the index about each, and `ranking` orders the
chats by that alone. For the first few, `matching` reads what the index cannot tell, and `hits`
finds the best place and cuts its snippet.
"""
