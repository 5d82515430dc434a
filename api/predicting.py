"""The public functions for predicting."""

from gayau.raceday.live import predict_live as predict_live
from gayau.raceday.race_day import RaceDay as RaceDay
from gayau.raceday.race_day import predict as predict
