"""The log of backtests and sweeps, how many variants they tried, and comparing two."""
