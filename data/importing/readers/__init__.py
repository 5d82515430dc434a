"""Converting sheets to parts of the tables, to forecasts and to the odds of a card."""
