from gayau.data.importing.sheets.reshaping import SET as SET
from gayau.data.importing.sheets.reshaping import unfolded as unfolded
