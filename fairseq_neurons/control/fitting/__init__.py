"""From trials to a controller: the paper's neurons, a learned edit, and tuning either."""
