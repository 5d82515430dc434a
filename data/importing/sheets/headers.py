"""The headers by which users and scrapers name each column."""

from gayau.data.tables import COLUMNS
from gayau.data.text import name_key, normalise_text

# Where a table has two headers for one column, the one that comes first here is used.
_ALIASES = {
    "date": "race date, meeting date, day, 日期, 賽事日期, 賽日, 日付, 開催日, 年月日",
    "race_no": "race number, race num, race, 場次, 場, r, レース番号",
    "off_time": "post time, start time, off, race time, time, scheduled time, 開跑時間, 発走時刻",
    "race_id": "",
    "race_name": "race title",
    "read_at": "read time, odds time, board time, snapshot time, snapshot at, captured at, as of, timestamp",
    "minutes_before": "minutes to post, minutes to off, minutes before off, mins before, mtp",
    "venue": "racecourse, location, rc, 馬場, 場地, 競馬場, 場所",
    "course": "賽道",
    "track": "跑道",
    "race_class": "class, race info, class distance, 班次, 賽事班次",
    "rating_band": "rating range, ratings, 評分範圍",
    "distance": "race distance, dist, distance m, 途程, 路程, 距離",
    "rail": "config, rail position",
    "going": "track condition, ground, 場地狀況",
    "prize": "prize money, prize hkd, 獎金",
    "number": "horse no, horse number, horse num, runner number, runner no, saddle cloth, no, num, "
    "馬號, 馬匹編號, 馬番",
    "horse_id": "brand no, brand, brand number, horse code, 烙號",
    "horse": "horse name, runner, runner name, name, selection, 馬名, 馬匹",
    "jockey": "jockey name, rider, jockey id, 騎師, 騎手",
    "trainer": "trainer name, trainer id, 練馬師, 調教師",
    "draw": "dr, barrier, stall, gate, 檔位",
    "carried_weight": "act wt, actual wt, actual weight, actual wt lbs, weight carried, weight, wt, wgt, "
    "實際負磅, 負磅",
    "body_weight": "declar horse wt, declared horse weight, declared weight, declared wt, declared wt lbs, "
    "decl horse wt, horse weight, horse wt, horse wt declaration, on date horse wt, 排位體重, 馬匹體重",
    "gear": "horse gear, equipment, 配備",
    "rating": "official rating, rtg, 評分",
    "age": "horse age, 馬齡",
    "sex": "horse sex, 性別",
    "country": "country of origin, horse country, 出生地",
    "sire": "父系",
    "dam_sire": "dams sire, broodmare sire, 外祖父",
    "preoff_odds": "early odds, current odds",
    "win_odds": "final odds, starting price, sp, odds, decimal odds, odds win, price, "
    "獨贏賠率, 賠率, bsp, win bsp, 単勝オッズ, 単勝, オッズ",
    "place_odds": "odds place, place bsp, place sp, 位置賠率",
    "placed": "place result",
    "position": "placing, finishing position, finish position, finish pos, plc, pla, pos, place, result, "
    "finish, fin, fin pos, finished, rank, won, is winner, win result, win lose, 名次, 着順",
    "lengths_behind": "lbw, length behind winner, lengths behind winner, 頭馬距離",
    "finish_time": "finishing time, finish seconds, 完成時間",
    "running_positions": "running position, running pos, 沿途走位",
    "comment": "commentary, comments, 走勢評述",
    **{f"section_{n}": f"sec{n} time" for n in range(1, 7)},
    "pool": "bet type, 彩池",
    "size": "pool size",
    "combination": "winning combination, 勝出組合",
    "dividend": "dividend hk, dividend hkd, 派彩, 派彩 hk",
    "legs": "leg races",
    "probability": "win probability, prob, win prob, p, p win, chance",
    "share": "stake share",
}


NAMES = {
    name: [name, *_ALIASES.get(name, "").split(", ")]
    for name in [*(name for table in COLUMNS.values() for name in table if name != "odds"), *_ALIASES]
}
"""The headers that stand for each column."""
RUNNER_COLUMNS = COLUMNS["runners"].keys() - COLUMNS["races"].keys()


_BY_ALIAS = {
    name_key(alias): (name, rank)
    for name, aliases in NAMES.items()
    for rank, alias in enumerate(aliases)
    if alias
}


def column_of(header: str) -> str | None:
    """Return the column that a header stands for, whatever its case and punctuation."""
    return _column_and_rank(header)[0]


def _column_and_rank(header: str) -> tuple[str | None, int]:
    return _BY_ALIAS.get(name_key(normalise_text(header)), (None, 0))


def recognise(headers: list[str], mapping: dict[str, str] | None = None) -> dict[str, str]:
    """Return the header of each column that the table has. `mapping` holds the user's `--map`."""
    mapped = {name_key(header): name for header, name in (mapping or {}).items()}
    unmapped = [header for header in headers if name_key(header) not in mapped]
    best_last = sorted(unmapped, key=lambda header: _column_and_rank(header)[1])[::-1]
    found = {name: header for header in best_last if (name := column_of(header))}
    found |= {mapped[name_key(header)]: header for header in headers if name_key(header) in mapped}
    if substitute := found.get("off_time") or found.get("race_id"):
        found.setdefault("race_no", substitute)
    return found
