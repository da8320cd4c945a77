"""What `judge problem check` does, in a referee's process. The problem itself runs only in sandboxed runners."""
