"""The architectures that we register with fairseq."""
