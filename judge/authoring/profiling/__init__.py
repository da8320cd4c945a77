"""`judge profile`, in a referee's process."""
