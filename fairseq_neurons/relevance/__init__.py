"""Which words caused this one? Six methods of attribution, and the errors of translation that they point to."""
