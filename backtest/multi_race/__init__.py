"""Bets over several races. They are priced, chosen and settled leg by leg, and listed only in the ledger."""
