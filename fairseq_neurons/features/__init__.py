"""Training sparse autoencoders. A trained one becomes a site in `model/features`."""
