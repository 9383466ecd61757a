"""Steering a translation: properties, trials, the two ways to edit, and the controllers that come of them."""
