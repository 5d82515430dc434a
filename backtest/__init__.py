"""The tote, the event-driven engine, the ledger and its statistics."""
