"""Following a board, and the places that its readings go: a log, a terminal, a page and a broker."""
