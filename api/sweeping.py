"""The public functions for sweeping."""

from gayau.research.sweeps.sweep import sweep as sweep
