"""Invented races on pages that are laid out as the Club's are."""

import re

import pandas as pd

from tests.data.invented import result_page

RELEASED_SHORTLY = (
    "<html><body><div class='localResults'>Information will be released shortly.</div></body></html>"
)
NOT_OFFERED = "<html><body><div>This race has been abandoned or not offered.</div></body></html>"


def _page(body):
    return f"<html><body><script>var notice = 'No information.'</script>{body}</body></html>"


def _row(*cells):
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _horse(runner):
    return f'<a href="/horse?horseid={runner.horse_id}">{runner.horse}&nbsp;({runner.horse_id[-4:]})</a>'


def _key(race):
    return pd.Timestamp(race["date"].iloc[0]), race["race_no"].iloc[0]


def fixtures(runners):
    venues = dict(zip(pd.to_datetime(runners["date"]).dt.day, runners["venue"], strict=True))
    cells = (
        f'<td class="calendar"><p><span>{day}</span><span><img src="/fixture/{venues[day].lower()}.gif" '
        f'alt="{venues[day]}"/></span></p><p><span>1200(2)</span></p></td>'
        if day in venues
        else f"<td>{day}</td>"
        for day in range(1, 31)
    )
    heading = _row(f"{_key(runners)[0]:%m/%Y}")
    return _page(
        f'<div class="fixture_tab"><table><thead>{heading}</thead><tr>{"".join(cells)}</tr></table></div>'
    )


def times(race):
    def section(time):
        return f'<p class="f_clear"><span>3</span><i>1-1/2</i></p><p>{time}</p>'

    day, race_no = _key(race)
    last = section("22.50 <span><span>11.20</span>&nbsp;&nbsp;<span>11.30</span></span>")
    rows = "".join(
        _row(
            r.position,
            r.number,
            _horse(r),
            section(24 + r.number / 10),
            section(22.1),
            last,
            *["<img/>"] * 3,
            "1:09.00",
        )
        for r in race.itertuples()
    )
    return _page(f"""<div class="search"><p><span>Meeting Date:{day:%d/%m/%Y}, Sha Tin </span></p></div>
    <div id="Race{race_no}"><div class="Race"><p>&nbsp;Race {race_no}</p></div>
    <table class="table_bd race_table"><thead>{_row("Finishing Order", "Horse No.", "Horse")}</thead>
    <tbody>{rows}</tbody></table></div>""")


def comments(race):
    day, race_no = _key(race)
    heading = _row("Placing", "Horse<br />No", "Horse Name", "Jockey", "Gear", "Comment")
    rows = "".join(
        _row(r.position, r.number, _horse(r), r.jockey, "B/TT", f"Passed the post {r.position}")
        for r in race.itertuples()
    )
    return _page(f"""<div class="corunning"><div class="nav"><table>{_row("Race 1", "Race 2")}</table></div>
    <div><p>Race {race_no} (17)</p></div>
    <p><a href="/localresults?racedate={day:%Y/%m/%d}&amp;raceno={race_no}">Results</a></p>
    <table class="table_bd"><thead>{heading}</thead><tbody>{rows}</tbody></table></div>""")


def _with(race, notice, placings):
    """The result page under a notice, with only these placings, numbers and horses."""
    rows = "".join(
        _row(placing, r.number, _horse(r)) for placing, r in zip(placings, race.itertuples(), strict=False)
    )
    heading = _row("Pla.", "Horse No.", "Horse")
    table = f'<div>{notice}</div><div class="performance"><table>{heading}{rows}</table></div>'
    return re.sub('<div class="performance">.*', table, result_page(race))


def void(race):
    return _with(race, "This race is declared void.", ["VOID"] * len(race))


def abandoned(race):
    return _with(race, "This race is declared void.", [""] * len(race))


def provisional(race):
    return _with(race, "", [1, 2, 3, 4])


def cancelled(race):
    page = re.sub('<div class="performance">.*', "", result_page(race))
    return re.sub('<div class="race_tab">.*', "<div>This race is declared abandoned.</div>", page)
