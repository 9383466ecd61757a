"""Linguistic properties of the user's words: from their spelling, from spaCy, or from CoNLL-U."""
