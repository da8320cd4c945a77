"""`judge serve`: takes entries over HTTP, judges them in fair turns, and shows the contest's site."""
