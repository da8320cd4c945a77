"""Small tools that every role uses."""
