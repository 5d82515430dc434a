"""Features, which describe each starter by what was known before its race."""
