"""The generic tote has no published files, archive, fetcher or feed."""

from gayau.data.circuits.circuit import Circuit

CIRCUIT = Circuit()
