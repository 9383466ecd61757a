"""What an edit did to a translation."""
