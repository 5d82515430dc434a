from gayau.data.runner_numbers import LETTER_STEP, has_coupled_entry, lettered_number  # noqa: F401  SHIM
