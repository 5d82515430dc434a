"""Invented races, as tables and in each format that gayau reads."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd

from gayau import api

KEY = ["date", "race_no"]
_DIGITS = "甲乙丙丁戊己庚辛壬癸"


def meetings(days=3, start="2021-09-12", seed=0, races=2, field=8):
    """One row a runner, race by race in finishing order. The same horses run at every meeting."""
    rng = np.random.default_rng(seed)
    rows = []
    for day in pd.date_range(start, periods=days, freq="7D").strftime("%Y-%m-%d"):
        horses = rng.permutation(races * field).reshape(races, field)
        for race_no, runners in enumerate(horses, 1):
            chance = rng.dirichlet(np.full(field, 6))
            numbers, riders = rng.permutation(field) + 1, rng.permutation(field)
            for place, horse in enumerate(runners):
                rows.append(
                    {
                        "date": day,
                        "race_no": race_no,
                        "venue": "ST",
                        "number": numbers[place],
                        "horse_id": f"HK_2020_Z{100 + horse}",
                        "horse": f"PAPER KITE {chr(65 + horse)}",
                        "jockey": f"A Rider{chr(97 + riders[place])}",
                        "trainer": f"B Stable{chr(97 + horse % 3)}",
                        "carried_weight": 120 + place,
                        "win_odds": round(0.81 / chance[place], 1),
                        "position": place + 1,
                    }
                )
    return pd.DataFrame(rows)


def dividends(runners):
    """Whole Win, Place and Quinella pools."""
    rows = []
    for (day, race_no), race in runners.groupby(KEY):
        first = race.sort_values("position")["number"].tolist()[:3]
        paid = [("win", first[0], round(10 * race["win_odds"].iloc[0], 1))]
        paid += [("place", number, 15.0 + place) for place, number in enumerate(first)]
        paid += [("quinella", f"{first[0]}-{first[1]}", 250.0)]
        rows += [(day, race_no, pool, str(combination), dividend) for pool, combination, dividend in paid]
    return pd.DataFrame(rows, columns=[*KEY, "pool", "combination", "dividend"])


def in_chinese(runners):
    """The runners as a scrape of the Chinese pages has them."""

    def translated(prefix, name):
        return prefix + "".join(_DIGITS[int(digit)] for digit in str(ord(name[-1])))

    return pd.DataFrame(
        {
            "日期": runners["date"],
            "場次": runners["race_no"],
            "馬場": "沙田",
            "名次": runners["position"],
            "馬號": runners["number"],
            "馬名": [f"{translated('紙鳶', r.horse)} ({r.horse_id[-4:]})" for r in runners.itertuples()],
            "騎師": [translated("騎", name) for name in runners["jockey"]],
            "練馬師": [translated("廄", name) for name in runners["trainer"]],
            "獨贏賠率": runners["win_odds"],
        }
    )


def meeting_json(runners, run=True):
    names = {"number": "horseNo", "horse_id": "horseId", "horse": "horseName", "jockey": "jockey"}
    names |= {"trainer": "trainer", "carried_weight": "actualWeight"}
    names |= {"position": "placing", "win_odds": "winOdds"} if run else {}
    return [
        {"date": day, "racecourse": "ST", "raceNo": int(race_no), "raceClass": 4, "distance": 1200}
        | {"course": 'TURF - "B+2" Course', "going": "GOOD"}
        | {"runners": json.loads(race[list(names)].rename(columns=names).to_json(orient="records"))}
        for (day, race_no), race in runners.groupby(KEY)
    ]


def _rows(rows):
    return "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)


def _links(race, races):
    day, venue = race["date"].iloc[0].replace("-", "/"), race["venue"].iloc[0]
    links = (
        f'<a href="?racedate={day}&amp;Racecourse={venue}&amp;RaceNo={n}">{n}</a>'
        for n in range(1, races + 1)
    )
    return f'<div class="top_races">{"".join(links)}</div>'


def _horse(runner):
    return f'<a href="/horse?horseid={runner.horse_id}">{runner.horse}</a>'


def result_page(race, races=2, listed=(), other_pools=(("JOCKEY CHALLENGE", "1 [A Rider]", "Details"),)):
    day = pd.Timestamp(race["date"].iloc[0])
    venue = {"ST": "Sha Tin", "HV": "Happy Valley"}[race["venue"].iloc[0]]
    options = "".join(f'<option value="{pd.Timestamp(other):%d/%m/%Y}"></option>' for other in listed)
    heading = [
        [f"RACE {race['race_no'].iloc[0]} (17)", "", ""],
        ["Class 4 - 1200M - (60-40)", "Going :", "GOOD TO FIRM"],
        ["INVENTED HANDICAP", "Course :", 'TURF - "C+3" Course'],
        ["HK$ 800,000", "Time :", "(23.50)"],
    ]
    runners = [["Pla.", "Horse No.", "Horse", "Jockey", "Trainer", "Act. Wt.", "LBW", "Win Odds"]]
    runners += [
        [
            r.position,
            r.number,
            _horse(r),
            r.jockey,
            r.trainer,
            r.carried_weight,
            f"{r.position}-1/4",
            r.win_odds,
        ]
        for r in race.itertuples()
    ]
    paid = dividends(race)
    pools = [
        [*[row.pool.upper()] * first, row.combination.replace("-", ","), f"{row.dividend:,.2f}"]
        for row, first in zip(paid.itertuples(), ~paid["pool"].duplicated(), strict=True)
    ]
    return f"""<html><body><div class="localResults">{_links(race, races)}
    <div class="raceMeeting_select"><span>Race Meeting: {day:%d/%m/%Y} {venue}</span>
    <select>{options}</select></div>
    <div class="race_tab"><table>{_rows(heading)}</table></div>
    <div class="performance"><table>{_rows(runners)}</table></div>
    <div class="dividend_tab"><table>{_rows([*pools, *other_pools])}</table></div>
    </div></body></html>"""


def card_page(race, races=2):
    day = pd.Timestamp(race["date"].iloc[0])
    runners = [["Horse No.", "Horse", "Wt.", "Jockey", "Trainer", "Rtg."]]
    runners += [[r.number, _horse(r), r.carried_weight, r.jockey, r.trainer, 52] for r in race.itertuples()]
    return f"""<html><body><div class="raceCard">{_links(race, races)}
    <div><span>Race {race["race_no"].iloc[0]} - INVENTED HANDICAP</span>
    <br>{day:%A, %B %d, %Y}, Sha Tin, 13:00
    <br>All Weather Track, 1650M, Good<br>Prize Money: $900,000, Rating: 60-40, Class 4</div>
    <table class="starter">{_rows(runners)}</table>
    <table id="standbylist">{_rows([["No.", "Horse"], [1, "WAITING"]])}</table></div></body></html>"""


NO_INFORMATION = "<html><body><div>No information.</div></body></html>"


def import_frames(folder, *frames, **options):
    """Import each frame as a CSV file, in one command."""
    paths = [folder / f"table-{n}.csv" for n in range(len(frames))]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    return api.import_data(*paths, **options)


def assert_same_tables(tables, others):
    for (_, frame), (_, other) in zip(tables, others, strict=True):
        pd.testing.assert_frame_equal(frame, other, check_exact=True)


@contextmanager
def serving(answer):
    """A local server whose `answer(request)` gives a body, or a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            given = answer(self)
            status, headers, body = given if isinstance(given, tuple) else (200, {}, given)
            body = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()
