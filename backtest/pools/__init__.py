"""The pools: their combinations, what each is likely to pay, and what it did pay."""
