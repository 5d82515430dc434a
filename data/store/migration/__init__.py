"""Everything that exists only to open or repair what releases 0.1.0 and 0.2.0 stored."""
