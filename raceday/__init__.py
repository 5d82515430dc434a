"""Race day: from a card and its odds to tickets, and the journal of what was bet."""
