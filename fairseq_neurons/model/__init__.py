"""A loaded model: loading, batches and decoding. The only code that knows its insides."""
