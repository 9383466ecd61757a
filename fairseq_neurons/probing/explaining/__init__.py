"""From neurons to their meaning."""
