"""The tasks that we register with fairseq, and their flags."""
