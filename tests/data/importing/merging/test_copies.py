from itertools import permutations

import pandas as pd
import pytest

from gayau import api
from tests.data.invented import dividends, import_frames, in_chinese, meetings
from tests.data.invented_race_days import LAST, NEXT, TODAY, assert_stored, meeting, placeholder, written

pytestmark = pytest.mark.slow


def publish(folder, *each, **options):
    return api.import_data(*(written(folder, runners) for runners in each), **options)


@pytest.mark.parametrize("venue", ["ST", "HV"])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_placeholder_never_stays_whatever_the_order_of_imports(tmp_path, order, venue):
    steps = LAST, placeholder(venue=venue, drift=1.05), TODAY
    for step in order:
        publish(tmp_path, steps[step])
    assert_stored(LAST, TODAY)


@pytest.mark.parametrize("replace", [False, True])
def test_a_placeholder_is_named_and_left_out_even_under_replace(tmp_path, replace):
    publish(tmp_path, LAST)
    imported = publish(tmp_path, placeholder(), replace=replace)
    assert "2026-05-24 ST race 1 is 2026-05-20 ST race 1" in imported.remarks[0]
    assert not imported.changed


def test_a_placeholder_and_the_real_meeting_may_come_in_one_import(tmp_path):
    publish(tmp_path, LAST, TODAY, placeholder(), placeholder(TODAY, NEXT))
    assert_stored(LAST, TODAY)


def test_a_cancelled_meeting_leaves_two_placeholders_of_one_race(tmp_path):
    publish(tmp_path, LAST, placeholder(), placeholder(on=NEXT))
    assert_stored(LAST)


def test_a_placeholder_is_left_out_before_its_original_has_come(tmp_path):
    publish(tmp_path, LAST, TODAY)
    imported = publish(tmp_path, placeholder(NEXT, meeting("2026-05-31", 4, 8)))
    assert "likely placeholder" in imported.remarks[0]
    assert_stored(LAST, TODAY)


def test_a_meeting_that_was_abandoned_after_race_1_is_kept(tmp_path):
    publish(tmp_path, LAST, TODAY, NEXT[:8])
    assert_stored(LAST, TODAY, NEXT[:8])


def test_a_placeholder_leaves_the_real_card_and_its_boards_alone(tmp_path):
    card = TODAY.drop(columns=["venue", "position", "win_odds", "finish_time", "lengths_behind"])
    publish(tmp_path, LAST)
    import_frames(
        tmp_path, card, card[["date", "race_no", "number"]].assign(read_at="2026-05-24 09:00", odds=7.3)
    )
    assert not publish(tmp_path, placeholder(venue="HV")).changed


def test_a_copy_is_known_in_another_language_at_other_odds(tmp_path):
    import_frames(tmp_path, LAST.drop(columns=["horse_id", "finish_time"]))
    assert not import_frames(tmp_path, in_chinese(placeholder(venue="HV", drift=1.1))).added["races"]


@pytest.mark.parametrize(
    "rematch",
    [
        LAST[:12].assign(finish_time=LAST["finish_time"] + 0.6),
        LAST[:12].assign(win_odds=LAST["win_odds"][:12].to_numpy()[::-1], finish_time=None),
        LAST[:12].assign(position=[2, 1, *range(3, 13)], finish_time=None),
        LAST[:12].drop(columns="horse_id").assign(horse="OTHER " + LAST["horse"]),
    ],
    ids=["other times", "other odds", "another order", "other horses"],
)
def test_a_race_that_is_only_like_an_earlier_one_is_kept(tmp_path, rematch):
    assert import_frames(tmp_path, LAST, rematch.assign(date="2026-06-03")).check.info.races == 3


def test_a_small_field_may_finish_in_the_same_order_at_like_odds(tmp_path):
    race = meetings(days=1, races=1, field=4)
    again = race.assign(date="2021-10-03", win_odds=race["win_odds"] + 0.1)
    assert import_frames(tmp_path, race, again).check.info.sound == 2


@pytest.mark.parametrize("together", [False, True])
def test_of_two_results_with_different_horses_the_later_wins_whole(tmp_path, together):
    first = LAST.assign(date=TODAY["date"][0])
    trio = pd.DataFrame([[first["date"][0], 1, "trio", "-".join(map(str, first["number"][:3])), 500]])
    paid = pd.concat([dividends(first), trio.set_axis(dividends(first).columns, axis=1)])
    if together:
        imported = import_frames(tmp_path, first.assign(gear="B"), paid, TODAY, dividends(TODAY))
    else:
        import_frames(tmp_path, first.assign(gear="B"), paid)
        imported = import_frames(tmp_path, TODAY, dividends(TODAY))
    assert "2 races with two results that have different horses" in imported.remarks[0]
    assert_stored(TODAY)
    assert api.tables().runners["gear"].isna().all()


def test_a_worse_sources_result_with_different_horses_adds_nothing(tmp_path):
    import_frames(tmp_path, TODAY)
    assert not publish(tmp_path, LAST.assign(date=TODAY["date"][0])).changed


def test_a_result_that_replaces_one_without_numbers_has_real_numbers(tmp_path):
    import_frames(tmp_path, LAST.assign(date=TODAY["date"][0]).drop(columns="number"))
    import_frames(tmp_path, TODAY, dividends(TODAY))
    assert_stored(TODAY)


RACE = LAST[:12]
UNMEASURED = RACE.drop(columns=["win_odds", "finish_time"])


@pytest.mark.parametrize("day", ["2026-05-17", "2026-05-23"])
@pytest.mark.parametrize(
    "copy",
    [RACE[:11], RACE.assign(position=RACE["position"].replace({7: 8, 8: 7})), UNMEASURED],
    ids=["less a horse", "two placings swapped", "no odds or times"],
)
def test_a_faulty_copy_is_left_out(tmp_path, copy, day):
    import_frames(tmp_path, LAST, dividends(LAST))
    assert not import_frames(tmp_path, copy.assign(date=day, venue="HV")).changed


def test_a_misdated_meeting_without_odds_does_not_oust_the_published_one(tmp_path):
    publish(tmp_path, LAST)
    import_frames(tmp_path, LAST.drop(columns=["win_odds", "finish_time"]).assign(date="2026-05-21"))
    assert_stored(LAST)


SIDE = LAST[["date", "race_no", "number", "position"]].assign(figure=1.5)
NUMBERED = LAST["number"].astype(str) + ". " + LAST["horse"]


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "side",
    [
        SIDE.assign(horse=NUMBERED),
        SIDE.assign(horse=NUMBERED.where(LAST["number"] < 4, LAST["horse"])),
        SIDE.assign(horse="Horse " + LAST["number"].astype(str)),
    ],
    ids=["all names", "a few names", "no real names"],
)
def test_a_side_table_that_spells_names_otherwise_joins_the_result(tmp_path, side, together):
    if together:
        import_frames(tmp_path, LAST, dividends(LAST), side)
    else:
        import_frames(tmp_path, LAST, dividends(LAST))
        import_frames(tmp_path, side)
    assert_stored(LAST)
    assert api.tables().runners["figure"].notna().all()


@pytest.mark.parametrize(
    "doubtful",
    [SIDE.assign(horse=NUMBERED).query("position < 4"), TODAY.assign(date=LAST["date"][0])],
    ids=["too few placings to tell", "other horses and no dividends"],
)
def test_a_users_result_needs_replace_to_discard_stored_prices(tmp_path, doubtful):
    import_frames(tmp_path, LAST, dividends(LAST))
    assert "--replace" in import_frames(tmp_path, doubtful).remarks[0]
    assert_stored(LAST)
    assert import_frames(tmp_path, doubtful, replace=True).changed


def test_a_users_real_meeting_replaces_a_stored_placeholder_unasked(tmp_path):
    import_frames(tmp_path, placeholder(), dividends(placeholder()))
    assert import_frames(tmp_path, TODAY).added["dividends"] < 0
    assert set(api.tables().runners["horse_id"]) == set(TODAY["horse_id"])


def test_other_names_in_a_table_without_placings_leave_the_result_alone(tmp_path):
    import_frames(tmp_path, LAST, dividends(LAST))
    import_frames(tmp_path, SIDE.drop(columns="position").assign(horse=NUMBERED))
    assert_stored(LAST)
