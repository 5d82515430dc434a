"""What knows nothing of racing."""
