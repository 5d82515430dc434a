from gayau.data.runner_numbers import split_combinations as picks  # noqa: F401  SHIM
