"""Starts processes, limits them and ends them."""
