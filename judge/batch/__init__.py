"""Many entries on many GPUs."""
