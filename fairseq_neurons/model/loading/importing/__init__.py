"""Turning a Hugging Face model into a fairseq one. `families/` has a file for each kind."""
