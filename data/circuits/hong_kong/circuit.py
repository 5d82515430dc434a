"""Hong Kong: its published formats, its archive, and the Jockey Club's site and live odds."""

from typing import TYPE_CHECKING

from gayau.data.circuits.circuit import Archive, Circuit, Fetcher, Repository
from gayau.data.circuits.hong_kong import kaggle, meetings, records, scrapes
from gayau.data.circuits.hong_kong.club import CREDIT, PAGES
from gayau.data.circuits.hong_kong.live.feed import ClubFeed

if TYPE_CHECKING:
    from gayau.support.web.client import Client

REPOSITORIES = (
    Repository(
        "pbovard63/Predicting_Hong_Kong_Horse_Racing_Finishes",
        r"/Data/(races|runs)\.csv$",
        (kaggle.GDALEY,),
        commit="31fd6a6c195399fdd3876f183b2b665c365e923c",
    ),
    Repository(
        "heodi510/hk-horse-racing",
        r"/data/raw/merge_s\d{4}\.csv$",
        (scrapes.SEASONS,),
        commit="688948e37ea6f1d54b8e2bfbc8d44e8866d5a796",
    ),
    # Its files from before 2000 would lengthen every fit, and have no body weights until 1997.
    Repository(
        "penguinnnnn/HKJCData",
        r"/data/raw/race_info_[0-2]\ds\.csv$",
        (scrapes.WIDE,),
        commit="01c289ae613758073b4eaf38cf8ee71303057d47",
    ),
    Repository(
        "sleepingarhat/tianxi-database",
        r"/(data/\d{4}/(results|dividends|sectional_times|commentary)_[\d-]+"
        r"|horses/form_records/form_\w+|horses/profiles/horse_profiles)\.csv$",
        (meetings.CHINESE, records.FORM, records.PROFILES),
    ),
    Repository("SuperLaomiao/hkjc-local-horse-model", r"/data/raw/[\d-]+-(ST|HV)\.json$", (meetings.JSON,)),
)


def _fetcher(client: "Client") -> Fetcher:
    from gayau.data.circuits.hong_kong.fetcher import ClubFetcher

    return ClubFetcher(client)


CIRCUIT = Circuit(
    formats=(
        PAGES,
        meetings.JSON,
        meetings.CHINESE,
        records.FORM,
        records.PROFILES,
        scrapes.WIDE,
        scrapes.SEASONS,
        kaggle.LANTANA,
        kaggle.GDALEY,
    ),
    archive=Archive(CREDIT, REPOSITORIES),
    fetcher=_fetcher,
    feed=ClubFeed,
)
