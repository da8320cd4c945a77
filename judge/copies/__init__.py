"""Finds entries that are copies of earlier ones."""
