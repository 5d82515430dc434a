from gayau.research.forecast_sources import check_model as check_model
