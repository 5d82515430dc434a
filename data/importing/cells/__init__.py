"""Each kind of cell, parsed in one place.

A parser takes a cell's tidied text and gives a value or None, or raises `BadCell`.
"""
