"""From a property to its neurons and layers."""
