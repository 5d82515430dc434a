"""Reading gear codes, and comments in English or Chinese."""

import numpy as np
import pandas as pd

from gayau.model.features.past import Columns, at

_REMARKS = {
    "wide": "[三四五]疊|走大?外疊|[沒無]有?遮擋|wide|deep|no cover|without cover",
    "trouble": "未能望空|受困|受阻|擠迫|勒避|blocked|held up for|no room|clear run|hampered|crowded|checked",
    "slow start": "出閘緩慢|出閘笨拙|慢閘|slowly away|slow to begin|awkward|dwelt|missed the",
    "ailment": "有血|流鼻血|心律|不良於行|喘鳴|受傷|lame|bled|blood|heart|roarer|injur",
}
_GEAR = {
    "blinkers first time": r"\b(B|V)1",
    "other headgear first time": r"\b(CP|PC|P|H|SR|E|BO)1",
    "tongue tie or noseband first time": r"\b(TT|XB)1",
    "gear back on": r"[A-Z]2",
    "blinkers off": r"\b(B|V)-",
    "other gear off": r"\b(CP|PC|P|H|SR|E|BO|TT|XB)-",
    "blinkers": r"\b(B|V)[12]?(?:$|[^-A-Z])",
    "hood": r"\bH[12]?(?:$|[^-A-Z])",
    "tongue tie": r"\bTT[12]?(?:$|[^-A-Z])",
}


def remarks(comments: pd.Series) -> Columns:
    """Whether each comment makes each remark; NaN where there is no comment."""
    return _matches(comments, _REMARKS)


def gear(codes: pd.Series) -> Columns:
    """What each starter wears, and what has changed. A blank is no gear, so it singles nobody out."""
    return _matches(codes.fillna(""), _GEAR)


def _matches(texts: pd.Series, patterns: dict[str, str]) -> Columns:
    codes, distinct = pd.factorize(texts)
    found = {name: distinct.str.contains(_plain(pattern), case=False) for name, pattern in patterns.items()}
    return {name: at(hits.astype(np.float32), codes) for name, hits in found.items()}


def _plain(pattern: str) -> str:
    return pattern.replace("(?:", "(").replace("(", "(?:")
