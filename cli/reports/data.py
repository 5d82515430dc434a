"""What `gayau data` prints."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gayau.cli.reports.figures import count, figure
from gayau.cli.reports.report import Facts, Report, Section
from gayau.cli.reports.terminal import table
from gayau.support.messages import plural

if TYPE_CHECKING:
    from gayau.api.data import Change, DataCheck, Info, StoreSummary
    from gayau.api.importing import Imported, Rows
    from gayau.api.recording import Recorded

_MAX_SKIPPED_LINES = 8
_BY_SEASON = {
    "final\nodds": "win_odds",
    "pre-off\nodds": "boards",
    "class": "race_class",
    "times": "finish_time",
    "sec-\ntions": "sections",
    "gear": "gear",
    "Win\npaid": "win_dividends",
    "Place\npaid": "place_dividends",
}


def check_figures(check: DataCheck) -> dict[str, Any]:
    return vars(check.info) | {"coverage": check.coverage.to_dict("index"), "findings": check.findings}


def import_figures(imported: Imported) -> dict[str, Any]:
    return vars(imported) | {"check": check_figures(imported.check)}


def import_report(imported: Imported) -> Report:
    lines = [("Read", f"{plural(files, 'file')}: {format}") for format, files in imported.read.items()]
    lines += [("Credit", credit) for credit in imported.credits]
    lines += [("Skipped", line) for line in _skipped_lines(imported.skipped)]
    lines += _row_lines(imported.rows) if imported.read else []
    lines.append(("Circuit", imported.circuit))
    added = ", ".join(f"{name} {rows:+,}" for name, rows in imported.added.items() if rows)
    stored = added or "new values for stored races" if imported.changed else "nothing new"
    lines.append(("Would store" if imported.dry_run else "Stored", stored))
    if own := ", ".join(imported.own_columns):
        lines.append(
            ("Kept", f"as your own columns: {own}. If one is a column of gayau's, say so with --map.")
        )
    lines += [("Note", remark) for remark in imported.remarks]

    sections = [Section("Import", "", [Facts(lines)])]
    if imported.disagreements:
        note = "Your tables win, then result pages, then published sets; of equals, the newer."
        cells = [(f"{each.column} ({each.cells:,})", each.example) for each in imported.disagreements]
        sections.append(Section("Sources disagree", note, [Facts(cells)], headed=True))
    title = "Import: a dry run, so nothing was stored" if imported.dry_run else "Import"
    return Report(title=title, sections=[*sections, _findings_section(imported.check)])


def info_report(info: Info) -> Report:
    dividends = f"{info.dividends:,}; races by pool: {_format_counts(info.pools)}"
    lines = {
        "Folder": str(info.store),
        "Circuit": info.circuit,
        "Period": f"{info.first} to {info.last}",
        "Races": f"{info.races:,}; {info.sound:,} can be scored; {info.preoff:,} have pre-off odds",
        "Off times": plural(info.off_times, "race") if info.off_times else "",
        "Venues": _format_counts(info.venues),
        "Runners": f"{info.runners:,}: {info.horses:,} horses, {info.jockeys:,} jockeys, "
        f"{info.trainers:,} trainers",
        "Dividends": dividends if info.dividends else "none",
        "Boards": f"{plural(info.odds, 'price')} read before the off" if info.odds else "",
        "Your columns": ", ".join(info.own_columns),
    }
    return Report(title=_heading("Store", info), sections=[_facts_section(lines)])


def check_report(check: DataCheck) -> Report:
    coverage = check.coverage
    rows = [
        [
            season,
            count(row["races"]),
            count(row["sound"]),
            *(_format_share(row[name]) for name in _BY_SEASON.values()),
        ]
        for season, row in coverage.iterrows()
    ]
    seasons = Section("Seasons", "", [table(["season", "races", "scored", *_BY_SEASON], rows)])
    others = coverage.drop(columns=["races", "sound", *_BY_SEASON.values()])
    overall = others.mul(coverage["races"], axis=0).sum() / coverage["races"].sum()
    held = ", ".join(f"{name}\xa0{_format_share(share)}" for name, share in overall[overall > 0].items())
    lines = {
        "Shares": "How much of each column is filled. A race is scored unless a fault below rules it out.",
        "Other columns": held,
        "Not held": ", ".join(overall.index[~(overall > 0)]),
    }
    sections = [seasons, _facts_section(lines), _findings_section(check)]
    return Report(title=_heading("Coverage", check.info), sections=sections)


def stores_report(stores: list[StoreSummary]) -> Report | str:
    if not stores:
        return "No races are stored yet. 'gayau data import' brings some in."
    rows = [
        [
            f"{store.name} *" if store.chosen else store.name,
            store.circuit or "-",
            count(store.races),
            str(store.first or "-"),
            str(store.last or "-"),
            ", ".join(kind for kind in ("recordings", "journal") if getattr(store, kind)) or "-",
        ]
        for store in stores
    ]
    grid = table(["store", "circuit", "races", "from", "to", "also"], rows)
    note = "* is in use. Choose another with gayau --store NAME, or GAYAU_STORE."
    faults = [store.fault for store in stores if store.fault]
    return Report(title="Stores", sections=[Section("Stores", note, [grid])], warnings=faults)


def written(files: dict[Path, int]) -> str:
    return "\n".join(f"Wrote {path} ({plural(rows, 'row')})" for path, rows in files.items())


def undone(change: Change) -> str:
    holds = plural(change.races, "race")
    return f"Took back {change.what}. The store holds {holds}, where it held {change.races_before:,}."


def removed(change: Change) -> str:
    gone, holds = plural(change.races_before - change.races, "race"), plural(change.races, "race")
    return f"Removed {gone}. The store holds {holds}. 'gayau data undo' brings them back."


def recorded(result: Recorded) -> str:
    kept = f"{plural(result.boards, 'board')} of {plural(result.races, 'race')}"
    lines = [
        f"Kept for {result.day} at {result.venue}: {kept}.",
        *(f"Race {race_no} was abandoned." for race_no in result.abandoned),
        "'gayau data fetch' brings the results, and 'gayau backtest --at 2m' bets on these odds.",
    ]
    return "\n".join(lines)


def _facts_section(lines: dict[str, str]) -> Section:
    return Section("Facts", "", [Facts([(label, text) for label, text in lines.items() if text])])


def _findings_section(check: DataCheck) -> Section:
    info = check.info
    note = f"{plural(info.races, 'race')} from {info.first} to {info.last}; {info.sound:,} can be scored."
    if not check.findings:
        note += "\nNo faults found."
    faults = [(plural(f.races, "race"), f"{f.what} (first: {f.examples[0]})") for f in check.findings]
    return Section(_heading("Check", info), note, [Facts(faults)], headed=True)


def _heading(name: str, info: Info) -> str:
    if not info.simulated:
        return name
    return f"{name}: SIMULATED races, edge planted" if info.planted_edge else f"{name}: SIMULATED races"


def _row_lines(rows: Rows) -> list[tuple[str, str]]:
    used = f"{rows.used:,}" if rows.left_out else "all"
    lost = [("Left out", f"{plural(number, 'row')}: {why}") for why, number in rows.left_out.items()]
    return [("Rows", f"{rows.read:,} read, {used} used"), *lost]


def _skipped_lines(skipped: dict[str, str]) -> list[str]:
    """Return a line for each reason that files were skipped, the commonest first."""
    files = defaultdict(list)
    for file, why in skipped.items():
        files[why].append(file)
    lines = []
    for why, (first, *others) in sorted(files.items(), key=lambda entry: -len(entry[1])):
        which = f"{first} and {len(others):,} more" if others else first
        lines.append(why if first in why else f"{which}: {why}")
    if len(lines) > _MAX_SKIPPED_LINES:
        lines[_MAX_SKIPPED_LINES:] = [f"{len(lines) - _MAX_SKIPPED_LINES:,} more; --json lists them all"]
    return lines


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {races:,}" for name, races in counts.items())


def _format_share(share: float) -> str:
    """Format a share, so that only none shows as 0% and only all as 100%."""
    return figure(min(max(share, 0.01), 0.99) if 0 < share < 1 else share, ".0%")
