from gayau.data.importing.sheets.reshaping import with_races as with_races
