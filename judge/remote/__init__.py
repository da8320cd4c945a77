"""The server's API, and its client. Nothing here needs torch, a compiler or Linux."""
