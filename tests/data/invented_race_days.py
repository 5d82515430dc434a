"""Invented meetings and a race-day placeholder, in the files of sleepingarhat's repository."""

import pandas as pd

from gayau import api
from tests.data.invented import KEY, dividends, meetings
from tests.data.invented_sets import timed


def meeting(day, seed, field):
    """Two races of horses that run at no other meeting."""
    runners = timed(meetings(days=1, start=day, seed=seed, field=field))
    ids = runners["horse_id"].str.replace("Z1", f"Z{seed}")
    return runners.assign(horse_id=ids, horse="KITE " + ids.str[-3:])


LAST, TODAY, NEXT = meeting("2026-05-20", 1, 12), meeting("2026-05-24", 2, 9), meeting("2026-05-27", 3, 8)


def placeholder(of=LAST, on=TODAY, venue="ST", drift=1.0):
    race = of[of["race_no"] == 1]
    return race.assign(date=on["date"].iloc[0], venue=venue, win_odds=(race["win_odds"] * drift).round(1))


def files(runners):
    """Race 1 is a handicap, and race 2 a plate."""
    day, venue = runners["date"].iloc[0], {"ST": "沙田", "HV": "跑馬地"}[runners["venue"].iloc[0]]
    first, brands = runners["race_no"] == 1, runners["horse_id"].str[-4:]
    names = "紙鳶" + brands.str[1:] + " (" + brands + ")"
    results = runners[[*KEY, "finish_time", "win_odds"]].assign(
        venue=venue,
        race_meeting_no=700,
        race_name=first.map({True: "紙鳶盃（讓賽）", False: "紙鳶平磅賽"}),
        rating_range=first.map({True: "40-0"}),
        distance_m=100 * runners["number"].max(),
        place=runners["position"],
        horse_no=runners["number"],
        horse_name=names,
        actual_wt_lbs=runners["carried_weight"],
    )
    paid = dividends(runners).rename(columns={"dividend": "dividend_hkd"}).assign(venue=venue)
    comments = runners[KEY].assign(horse_no=runners["number"], horse_name=names, gear="B", commentary="領放")
    comments["place"] = runners["position"]
    tables = {"results": results, "dividends": paid, "commentary": comments}
    return {f"data/2026/{name}_{day}.csv": table.to_csv(index=False) for name, table in tables.items()}


def written(folder, runners):
    """A new folder of the runners' files."""
    folder = folder / f"files-{len(list(folder.glob('files-*')))}"
    (folder / "data/2026").mkdir(parents=True)
    for name, text in files(runners).items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def assert_stored(*given):
    """The store holds these races, with their runners and dividends, and nothing else."""
    runners, tables = pd.concat(given), api.tables()

    def rows(frame, *columns):
        return sorted(frame.astype({"date": str})[[*KEY, *columns]].drop_duplicates().to_numpy().tolist())

    assert rows(tables.races, "venue") == rows(runners, "venue")
    stored, runners = (side.assign(brand=side["horse_id"].str[-4:]) for side in (tables.runners, runners))
    columns = "number", "brand", "position", "win_odds"
    assert rows(stored, *columns) == rows(runners, *columns)
    paid = dividends(runners).assign(
        combination=lambda paid: ["-".join(sorted(each.split("-"), key=int)) for each in paid["combination"]]
    )
    columns = "pool", "combination", "dividend"
    assert rows(tables.dividends, *columns) == rows(paid, *columns)
