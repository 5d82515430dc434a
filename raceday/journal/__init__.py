"""The journal: recording what was bet, settling it, and judging whether it is working."""
