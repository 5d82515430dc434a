from gayau.data.store import Store


def test_blank_columns_come_back_from_the_store_and_are_written_to_one_at_a_time(simulated, tmp_path):
    blank = ["last_600", "place_volume", "dam_sire", "stable"]
    starters = simulated.starters.assign(**{name: simulated.starters[name][:0] for name in blank})
    store = Store(tmp_path)
    store.write(simulated.changed(starters=starters))
    read = store.read()[0].starters
    assert read.equals(starters)

    read.loc[0, "last_600"], read.loc[0, "stable"] = 35.0, "East"
    assert read[blank].count().tolist() == [1, 0, 0, 1]
