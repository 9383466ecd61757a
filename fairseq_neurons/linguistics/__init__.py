"""Linguistic properties of the user's words: from their spelling or their tags; and word alignment."""
