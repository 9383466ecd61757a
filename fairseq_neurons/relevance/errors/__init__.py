"""Flags for words that look like errors of translation."""
