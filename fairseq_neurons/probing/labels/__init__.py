"""A class for each word of a store: from spelling, a tagger, a treebank or the user's file."""
