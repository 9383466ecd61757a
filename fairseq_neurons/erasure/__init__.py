"""What breaks without a neuron? Sweeps of erasures on fairseq's generator, and their scores."""
