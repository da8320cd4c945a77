"""Owns the warm processes and records results."""
