from gayau.cli.reports.charts import (
    BLUE,  # noqa: F401  SHIM
    CALIBRATION,  # noqa: F401  SHIM
    COLOURS,  # noqa: F401  SHIM
    GREY,  # noqa: F401  SHIM
    PERCENT,  # noqa: F401  SHIM
    RED,  # noqa: F401  SHIM
    by_group,  # noqa: F401  SHIM
    calibration,  # noqa: F401  SHIM
    figure,  # noqa: F401  SHIM
    label,  # noqa: F401  SHIM
    line,  # noqa: F401  SHIM
    points,  # noqa: F401  SHIM
    returns,  # noqa: F401  SHIM
    through_time,  # noqa: F401  SHIM
    whiskers,  # noqa: F401  SHIM
)
