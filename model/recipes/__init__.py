"""The models: each one's features, network, loss, schedule and calibration."""
