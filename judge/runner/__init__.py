"""The only code that shares a process with an entry or a reference."""
