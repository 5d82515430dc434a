"""Files on disk: listing folders and archives, atomic writes, SQLite, and exports."""
