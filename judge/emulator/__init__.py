"""CUDA on the CPU, for correctness only."""
