"""Running a model: the search, the forced pass, log-probabilities, recording states, and attention."""
