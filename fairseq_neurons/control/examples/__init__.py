"""What a controller learns from and is tried on: properties, trials and their wanted translations."""
