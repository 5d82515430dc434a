"""The profit-loss article: splitting a stake among the bets on a football match."""
