"""Opening any result, and the HTML page that shows them."""

DEFAULT_TITLE = "Neuron report"
