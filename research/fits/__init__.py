"""`fit`, the stored fits, and the forecasts that other commands load."""
