"""What a history covers, and what in it cannot be right."""
