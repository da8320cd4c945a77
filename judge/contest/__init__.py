"""The site and the pull requests of a contest."""
