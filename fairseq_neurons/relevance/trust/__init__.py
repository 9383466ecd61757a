"""How far each translation can be trusted: its scores, and how well those tell labelled errors from the rest."""
