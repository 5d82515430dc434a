"""The public functions for fitting."""

from gayau.research.fits.feature_table import features as features
from gayau.research.fits.fit import fit as fit
from gayau.research.fits.listing import fits as fits
from gayau.research.fits.listing import remove_fits as remove_fits
