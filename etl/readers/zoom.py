"""The headings of Zoom's chat messages, such as "From Bo to Everyone:", in the languages that Zoom saves them in."""

import re
import unicodedata

from teamdb.etl.readers import private

_COLON = ":\uff1a"
# The words before the sender and before the addressee.
_FROM_TO = {
    "From": "to",
    "Von": "an",
    "De": "para|à|a",
    "Da": "a",
    "Van": "naar|aan",
    "Från": "till",
    "Od": "do",
    "Dari": "kepada|ke",
    "Từ": "đến|tới",
    "Kimden": "kime",
    "От": "кому|для|к",
    "開始": "に|宛先|終了|to",
    "送信元": "に|宛先|to",
    "从|来自|发件人|從|來自": "发送给|收件人|到|至|对|對|to",
    "시작|발신자": "수신자|to",
}
ADDRESSED = tuple(
    re.compile(
        rf"(?:{before})\s+(?P<member>[^{_COLON}]+)\s+(?:{between})\s+(?P<to>[^{_COLON}]+?)"
        rf"\s*[{_COLON}]\s*(?P<text>.*)",
        re.IGNORECASE,
    )
    for before, between in _FROM_TO.items()
)
_EVERYONE = re.compile(
    r"everyone|all( (panelists|attendees|participants))?|alle|jeden|todos|tout le monde|tous|tutti|iedereen|alla"
    r"|wszys(cy|tkich)|semua( orang)?|mọi người|herkese?|все[мх]?|全員|皆様|所有人|모두|모든 사람",
    re.IGNORECASE,
)
_GROUP = re.compile(
    r"(everyone|everybody)( \(?in .+)?|(all )?((co-)?hosts?|panelists|attendees|participants|,| and | & | )+"
    r"|waiting room( participants)?|meeting group chat"
    r"|(alle|todos|tous|tutti) .*(teilnehmer|panelist|particip|partecip|asistentes|réunion|reunión|meeting).*",
    re.IGNORECASE,
)
_MARKED_HEADING = re.compile(rf"[(\[]\s*(?:{private.MARKERS})\s*[)\]]\s*(?::|$)", re.IGNORECASE)
_TO = re.compile(rf"\s(?:{'|'.join(_FROM_TO.values())})\s", re.IGNORECASE)


def addressee(written: str) -> str:
    return "all" if _EVERYONE.fullmatch(written) else private.unmarked(written)


def is_private(text: str, *, stamped: bool) -> bool:
    """Whether this, which follows a time if `stamped`, begins a message to one person.

    >>> [is_private(f"From Bo to {to}: Hi", stamped=True) for to in ("Everyone", "Hosts and panelists", "Cy")]
    [False, False, True]
    """
    text = unicodedata.normalize("NFKC", text)
    heading = _heading(text)
    if heading and (_EVERYONE.fullmatch(heading["to"]) or _GROUP.fullmatch(heading["to"])):
        return False
    if heading and (stamped or private.is_marked(heading["to"])):
        return True
    marker = _MARKED_HEADING.search(text)
    if not marker:
        return False
    # A name may hold a colon, or the log be in a language whose other words are not known here.
    before = text[: marker.start()]
    ends_heading = marker[0].endswith(":")
    if ":" not in before:
        return stamped or (ends_heading and bool(_TO.search(before)))
    return stamped and ends_heading and bool(_TO.search(before))


def _heading(text: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(text) for form in ADDRESSED)), None)
