"""Checks, creates and imports problems."""
