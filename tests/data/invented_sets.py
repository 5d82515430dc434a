"""Invented races in the forms of Hong Kong's five repositories, each as its paths and their text."""

import io
import json
import zipfile

import pandas as pd

from tests.data.invented import KEY, dividends, in_chinese, meeting_json

NECK = 0.3


def timed(runners):
    """The second is beaten a neck, and each of the others by a further length."""
    behind = (runners["position"] - 2).clip(lower=0) + NECK * (runners["position"] == 2)
    return runners.assign(lengths_behind=behind, finish_time=(69 + behind / 6).round(2))


def _brands(runners):
    return runners["horse_id"].str[-4:]


def _margins(runners, neck):
    return runners["lengths_behind"].astype(str).replace(str(NECK), neck)


def json_meetings(runners):
    files = {}
    for day, meeting in runners.groupby("date"):
        races = meeting_json(meeting)
        for race, (_, rows) in zip(races, meeting.groupby("race_no"), strict=True):
            race["distance"] = None
            paid = dividends(rows).assign(pool=lambda paid: paid["pool"].str.upper())
            race["dividends"] = {"all": paid.rename(columns={"dividend": "dividendPer10"}).to_dict("records")}
            for runner, row in zip(race["runners"], rows.itertuples(), strict=True):
                lbw = 0.05 if row.lengths_behind == NECK else row.lengths_behind
                runner |= {"lbw": lbw, "finishSeconds": row.finish_time}
        files[f"model/data/raw/{day}-ST.json"] = json.dumps(races)
    return files


def chinese_meetings(runners):
    files = {}
    for day, rows in runners.groupby("date"):
        chinese = in_chinese(rows)
        key = rows[KEY].assign(venue="沙田", horse_no=rows["number"], horse_name=chinese["馬名"])
        results = key.assign(race_meeting_no=1, distance_m=None, actual_wt_lbs=rows["carried_weight"])
        results = results.assign(
            place=rows["position"], win_odds=rows["win_odds"], lbw=_margins(rows, "頸位")
        )
        times = key.assign(
            sec1_margin=1, sec1_running_pos=1, sec1_time=24.1, sec2_time="23.07 11.60    11.47"
        )
        files[f"data/{day[:4]}/results_{day}.csv"] = results.to_csv(index=False)
        files[f"data/{day[:4]}/sectional_times_{day}.csv"] = times.to_csv(index=False)
    return files


def records(runners):
    """A horse is rated at the number in its brand, and the form of every other one has short years."""
    files = {}
    for brand, runs in runners.groupby(_brands(runners)):
        days = pd.to_datetime(runs["date"]).dt.strftime("%d/%m/%y" if int(brand[-1]) % 2 else "%d/%m/%Y")
        form = pd.DataFrame({"horse_no": brand, "race_index": 1, "date": days, "racecourse": "沙田全天候"})
        form = form.assign(distance_m=1650, race_class="4R", rating=brand[1:], gear="B")
        files[f"horses/form_records/form_{brand}.csv"] = form.to_csv(index=False)
    brands = _brands(runners).unique()
    profiles = pd.DataFrame({"horse_no": brands, "last_race_date": "2024-05-01", "出生地": "紐西蘭"})
    profiles = profiles.assign(毛色___性別="棗 / 閹", 最後評分=7, 父系="Sire " + brands, 外祖父="Grandsire A")
    return files | {"horses/profiles/horse_profiles.csv": profiles.to_csv(index=False)}


def by_race(runners):
    rows = []
    for (day, race_no), race in runners.groupby(KEY):
        row = {"race_date": day.replace("-", ""), "race_place": "ST", "race_id_of_day": race_no}
        row |= {
            "horse_class": "GROUP-3",
            "race_distance": 1400,
            "race_name": "A CUP",
            "race_price": "HK$ 1,000",
        }
        row |= {"going": "GOOD", "course": 'TURF - "A" Course'}
        fields = [
            "place",
            "name",
            "id",
            "jockey",
            "trainer",
            "act_wt",
            "dec_wt",
            "dr",
            "lbw",
            "pos",
            "time",
            "odds",
        ]
        sets = dict.fromkeys(range(1, 15), ("",) * len(fields))
        for r, lbw in zip(race.itertuples(), _margins(race, "N"), strict=True):
            horse = r.horse, f"C{r.horse_id[-4:]}", r.jockey, r.trainer, r.carried_weight, 1100, r.number
            sets[r.number] = r.position, *horse, lbw, "", r.finish_time, r.win_odds
        sets[len(race) + 2] = "WV", "NEVER NUMBERED", "CY999", *["---"] * 9
        rows.append(row | {f"horse_{n}_{f}": c for n in sets for f, c in zip(fields, sets[n], strict=True)})
    return {"data/raw/race_info_20s.csv": pd.DataFrame(rows).to_csv(index=False)}


def by_season(runners):
    columns = {"position": "place", "number": "horse_no", "carried_weight": "actual_weight"}
    rows = runners[[*columns, "jockey", "trainer", "finish_time", "win_odds"]].rename(columns=columns)
    rows = rows.astype({"horse_no": float}).assign(
        horse=runners["horse"] + "(" + _brands(runners) + ")",
        declared_horse_weight=1100,
        draw=runners["number"],
        lbw=_margins(runners, "N"),
        running_position="6      \n\n   3",
        race=runners["race_no"].astype(str) + "(306)",
        **{"class": "Class 4 - 1200M - (60-40)", "going": "GOOD", "turf": "ALL WEATHER TRACK"},
        prize="HK$ 800,000",
        location="Sha Tin",
        date=runners["date"].str.replace("-", "/"),
    )
    return {"data/raw/merge_s2122.csv": rows.to_csv(index=False)}


def anonymous(runners):
    race_id = runners.groupby(KEY).ngroup()
    races = runners.assign(race_id=race_id).query("position == 1")
    races = (
        races[["race_id", *KEY, "venue"]]
        .assign(
            config="A", surface=0, distance=1200, going="GOOD", horse_ratings="60-40", prize=1, race_class=4
        )
        .assign(win_combination1=races["number"], win_dividend1=(10 * races["win_odds"]).round(1))
    )
    runs = runners[["lengths_behind", "finish_time", "win_odds"]].assign(
        race_id=race_id, horse_no=runners["number"], result=runners["position"], won=0, draw=runners["number"]
    )
    runs = runs.assign(declared_weight=1100, actual_weight=runners["carried_weight"])
    for column in ("horse_id", "jockey", "trainer"):
        runs[f"{column.removesuffix('_id')}_id"] = runners[column].factorize()[0]
    runs = runs.assign(**{f"{name}{n}": None for name in ("position_sec", "time") for n in range(1, 7)})
    return {"Data/races.csv": races.to_csv(index=False), "Data/runs.csv": runs.to_csv(index=False)}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(f"repository-HEAD/{name}"), content)
    return packed.getvalue()
