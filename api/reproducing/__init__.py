"""`reproduce`: each paper's experiment, beside its published figures."""

from gayau.api.reproducing.ga_yau import reproduce_ga_yau
from gayau.api.reproducing.profit_loss import reproduce_profit_loss
from gayau.api.reproducing.results import Claim, GaYau, ProfitLoss

__all__ = ["Claim", "GaYau", "ProfitLoss", "reproduce_ga_yau", "reproduce_profit_loss"]
