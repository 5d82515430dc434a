"""The HKJC's fixture list: a calendar of one month, with a picture of the venue on each day of racing."""

import re
from datetime import date

from gayau.data.circuits.hong_kong.club import VENUES
from gayau.data.circuits.hong_kong.markup import NotUnderstood, parse, text, within


def read_fixtures(name: str, content: bytes, month: date) -> dict[date, str]:
    """The venue of each of the month's meetings in Hong Kong."""
    page = parse(name, content)
    heading = re.search(r"(\d\d?)/(\d{4})", " ".join(map(text, within(page, "fixture_tab", "tr")[:1])))
    if not heading or (int(heading[1]), int(heading[2])) != (month.month, month.year):
        raise NotUnderstood(name, f"the calendar of {month:%B %Y}")
    meetings = {}
    for cell in page.find_class("calendar"):
        pictures = " ".join(cell.xpath(".//img/@src | .//img/@alt"))
        if venue := re.search(rf"\b({'|'.join(VENUES)})\b", pictures.upper()):
            try:
                meetings[month.replace(day=int(text(cell).partition(" ")[0]))] = venue[1]
            except ValueError as error:
                raise NotUnderstood(name, "the day of a meeting") from error
    return meetings
