"""Reading gear codes, and comments in English or Chinese."""

import numpy as np
import pandas as pd

from gayau.model.features.past import Columns, at

_REMARKS = {
    "wide": "[三四五]疊|走外疊|走大外疊|wide|deep",
    "no cover": "[沒無]有?遮擋|(no|without) cover",
    "saved ground": "節省腳程|走內欄|走內疊|沿欄|saved ground|on (the )?rail",
    "blocked": "未能望空|受困|受阻|無位|難以望空|blocked|held up|no (clear )?r(un|oom)|clear running|boxed",
    "hampered": "擠迫|碰撞|勒避|收慢避|失去平衡|hampered|bumped|crowded|checked|steadied",
    "slow away": "出閘(緩慢|笨拙|稍慢|甚慢)|慢閘|slow(ly)? (away|to begin)|awkward|dwelt|missed the",
    "keen": "搶口|難以穩定|keen|pulled hard|over-?raced",
    "finished well": "衝刺(良佳|強勁|凌厲)|佳勢|追前甚多|(ran|finished|closed) (on|well|strongly|off)",
    "weakened": "轉弱|再無餘力|力竭|乏力|weakened|faded|tired|gave ground",
    "eased": "收慢.{0,4}終點|未[有受能].{0,3}(力策|催策|全力)|大敗|eased|not (ridden out|tested|pushed)",
    "won easily": "從容|輕鬆|easily|comfortabl",
    "unwell": "有血|流鼻血|心律|不良於行|喘鳴|痰|受傷|lame|bled|blood|heart|roar|mucus|injur",
    "reported": "事件報告|騎師表示|report",
}
_SIGHT = "(B|V|CP|PC|P|BO|CO|SB)"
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
