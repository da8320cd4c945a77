"""What differs between a GPU and the CPU: memory, clock, cache flush."""
