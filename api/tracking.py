"""The public functions for tracking."""

from gayau.research.runs.comparing import compare as compare
from gayau.research.runs.listing import logged_run as logged_run
from gayau.research.runs.listing import runs as runs
