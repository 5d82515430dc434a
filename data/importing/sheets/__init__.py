"""Reading the bytes of a file as tables of raw cells."""
