"""Three searches for counterexamples, on one sampler. Floats suggest, and exact replay judges."""
