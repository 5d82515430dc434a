"""Files on disk: finding what a user names, and writing so that nothing is lost."""
