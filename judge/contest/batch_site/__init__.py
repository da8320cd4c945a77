"""The static site of a batch. It shares its look and its safe writing with a contest's site."""
