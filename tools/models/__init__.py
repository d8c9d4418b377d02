"""Makes the models that the tests and the benchmark run."""
