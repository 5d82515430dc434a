"""A paper's published figures beside the measured ones, and which of its claims hold."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
from rich.table import Table
from rich.text import Text

from gayau.api.reproducing import Claim, GaYau, ProfitLoss
from gayau.cli.reports.figures import count, figure, percent
from gayau.cli.reports.terminal import console, describe, print_json, table, title, warn

COLOURS = {"holds": "green", "fails": "red", "unproven": "yellow"}
_EPOCHS_SHOWN = 7
_QUANTILES = {"worst": 0.0, "5%": 0.05, "median": 0.5, "95%": 0.95, "best": 1.0}


def show_ga_yau(result: GaYau) -> None:
    title(ga_yau_heading(result))
    describe(result.source)
    console.print(ga_yau_method(result))
    for grid in (*scores(result), _curves(result.curves)):
        console.print("", grid)
    console.print(f"\n{agreement(result)}\n")
    _conclude(result.claims, result.verdict)


def show_profit_loss(result: ProfitLoss) -> None:
    title(profit_loss_heading(result))
    console.print(f"{matches(result)}\n{result.method}\n", experiments(result), "")
    if len(result.splits):
        console.print(spread(result.splits), "")
    _conclude(result.claims, result.verdict)
    warn(result.notes)


def show_json(result: GaYau | ProfitLoss) -> None:
    parts = asdict(result)
    frames = {name: part for name, part in parts.items() if isinstance(part, pd.DataFrame)}
    print_json(parts | {name: frame.to_dict("records") for name, frame in frames.items()})


def ga_yau_heading(result: GaYau) -> str:
    return f"Ga Yau on {result.source.label}"


def ga_yau_method(result: GaYau) -> str:
    return (
        f"Trained on {count(result.races['train'])} earlier races, with final odds. "
        f"DH_v1 is the mean of {result.seeds} seeds. Rates are per cent, with 95% intervals."
    )


def scores(result: GaYau) -> list[Table]:
    parts = result.table.groupby("part")
    return [_scores(f"{part}, {count(result.races[part])} races", models) for part, models in parts]


def agreement(result: GaYau) -> str:
    low, high = result.agreement.interval
    return (
        f"DH_v1 picks the favourite in {percent(result.agreement.value)} of test races "
        f"({percent(low)} to {percent(high)}); published: {percent(result.published_agreement)}."
    )


def profit_loss_heading(result: ProfitLoss) -> str:
    return f"The profit loss on {result.label}"


def matches(result: ProfitLoss) -> str:
    left_out = f" Left out: {count(result.left_out)} without a result or prices." if result.left_out else ""
    return f"{count(result.matches)} matches, {result.first} to {result.last}.{left_out}"


def experiments(result: ProfitLoss) -> Table:
    rows = [
        (
            row.experiment,
            count(row.matches),
            figure(row.published, "+.2f"),
            f"{row.profit:+.3f}",
            f"{row.low:+.3f} to {row.high:+.3f}",
            f"{row.staked:.0%}",
        )
        for row in result.table.itertuples()
    ]
    return table(["on a stake of 1 a match", "matches", "paper", "profit", "95% interval", "staked"], rows)


def _scores(heading: str, models: pd.DataFrame) -> Table:
    def rate(row: pd.Series, measure: str) -> tuple[str, str]:
        published, value, low, high = (
            figure(100 * row[name], ".1f")
            for name in (f"published_{measure}", measure, f"{measure}_low", f"{measure}_high")
        )
        return published, f"{value} ({low}-{high})"

    rows = [
        (row["model"], *rate(row, "accuracy"), *rate(row, "top3"), f"{row['log_loss']:.3f}")
        for _, row in models.iterrows()
    ]
    return table([heading, "paper", "accuracy", "paper", "top-3", "log loss"], rows)


def _curves(curves: pd.DataFrame) -> Table:
    epochs = np.unique(np.linspace(0, curves["epoch"].max(), _EPOCHS_SHOWN).round().clip(1).astype(int))
    shown = curves[curves["epoch"].isin(epochs)]
    rows = [
        (model if part == "train" else "", part, *(f"{loss:.3f}" for loss in losses[part]))
        for model, losses in shown.groupby("model", sort=False)
        for part in ("train", "dev")
    ]
    return table(["loss by epoch", "", *map(str, epochs)], rows, left=2)


def spread(splits: pd.DataFrame) -> Table:
    rows = [
        (
            network if part == "train" else "",
            part.replace("_", " "),
            *(f"{profit:+.3f}" for profit in profits[part].quantile(list(_QUANTILES.values()))),
        )
        for network, profits in splits.groupby("network", sort=False)
        for part in ("train", "validation", "after_commission")
    ]
    return table(["spread of splits", "", *_QUANTILES], rows, left=2)


def _conclude(claims: Sequence[Claim], verdict: str) -> None:
    grid = Table.grid(padding=(0, 2))
    for claim in claims:
        finding = Text(claim.verdict, style=f"bold {COLOURS[claim.verdict]}")
        grid.add_row(finding, Text.build_inputs(claim.statement, "\n", (claim.evidence, "dim")))
    console.print(grid, "")
    console.print(verdict, style="bold")
