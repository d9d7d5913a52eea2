"""Real servers, clients and sample mail, shared by the tests and the benchmarks."""
