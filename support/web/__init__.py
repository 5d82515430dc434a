"""An HTTP client with pacing and retries, and downloads from GitHub."""
