"""Olaf Torné's "Ga Yau: Machine analysis of Hong Kong horse racing data"."""
