"""What was known of each starter before its race."""
