"""What a ledger made, and how sure one can be of it. Everything here is deterministic, and needs no scipy."""
