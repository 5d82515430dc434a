"""Reading the `--odds-file` of `predict`."""
