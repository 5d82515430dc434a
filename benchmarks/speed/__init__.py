"""Times gayau against yardsticks in the same run, each command alone, and ten times the races."""
