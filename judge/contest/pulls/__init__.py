"""The bot that scores pull requests."""
