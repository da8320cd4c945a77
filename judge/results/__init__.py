"""The result type, its file format and the store."""
