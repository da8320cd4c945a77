"""Drives the calls, compares, decides when to stop and gives the verdict."""
