"""Race models: features, networks, losses, training and walk-forward forecasts."""
