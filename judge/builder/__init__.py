"""Compiles the extensions that entries ask for, and caches them."""
