"""Stored fits, the run log, sweeps, comparisons and audits."""
