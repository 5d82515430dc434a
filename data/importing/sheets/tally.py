"""What became of the rows that were read."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows each reason holds for. A reason follows '12 rows:'."""
    remarks: list[str] = field(default_factory=list)
    """Where rows were not taken quite as they were written."""

    def leave_out(self, rows: int, why: str) -> None:
        if rows:
            self.left_out[why] += rows
