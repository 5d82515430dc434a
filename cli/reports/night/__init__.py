"""The reports of race night: the advice, the recordings and the journal."""
