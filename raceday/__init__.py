"""`predict`: from a card to bets."""
