"""The log of backtests and sweeps, and how many variants they tried."""
