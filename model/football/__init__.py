"""The profit-loss article's own subject: splitting a stake among the bets on a football match."""
