from gayau.research.fits.cache import FitRequest  # noqa: F401  SHIM
