from gayau.support.regression import running_fit as running_fit
from gayau.support.regression import steps as steps
