"""Importing: from any file to sheets of raw cells, to parts of the tables, to one merged history."""
