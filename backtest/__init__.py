"""The tote and its pools, the replay engine, the ledger and its statistics."""
