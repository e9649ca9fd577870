"""Private chat messages: how they are marked, and what the user is told when they are left out."""

import logging
import re
import unicodedata

from teamdb.etl.intake.reading import Reading

log = logging.getLogger(__name__)

# What chat programs put in brackets after the addressee.
MARKERS = (
    r"direct ?messages?|private (?:message|chat)|privately|direktnachricht|privatnachricht|direkte nachricht"
    r"|message (?:direct|privé)|en privé|mensaje (?:directo|privado)|en privado|privadamente"
    r"|mensagem (?:direta|directa|privada)|em particular|messaggio (?:diretto|privato)|privatamente|in privato"
    r"|(?:direct|rechtstreeks|privé) ?bericht|direktmeddelande|wiadomość (?:bezpośrednia|prywatna)|prywatnie"
    r"|(?:doğrudan|direkt|özel) mesaj|özel olarak|(?:личное|прямое) сообщение|лично|в частном порядке"
    r"|pesan (?:langsung|pribadi)|secara pribadi|tin nhắn (?:trực tiếp|riêng)|riêng tư"
    r"|ダイレクト ?メッセージ|プライベート|私聊|私信|私密|私下|私人[訊消]息|直接[訊消]息|다이렉트 ?메시지|비공개"
)
# These mark an addressee too, but may be part of a sender's name, as in a phone's contacts.
_ALSO_IN_NAMES = r"dm|direct|private?|privée?|privad[oa]|privato|özel"
_MARKED = re.compile(rf"\s*[(\[（]\s*(?:{MARKERS}|{_ALSO_IN_NAMES})\s*[)\]）]", re.IGNORECASE)
_HOW_TO_KEEP = "To load private messages, add --private-messages, or private_messages = true in study.toml."


def is_marked(addressee: str) -> bool:
    """
    >>> is_marked("Cy(Direct Message)"), is_marked("Cy (Director)")
    (True, False)
    """
    return bool(_MARKED.search(unicodedata.normalize("NFC", addressee)))


def unmarked(addressee: str) -> str:
    return _MARKED.sub("", unicodedata.normalize("NFC", addressee)).strip()


def report(reading: Reading, file: str, *, left_out: int, kept: int) -> None:
    """Count what was left out, and never quote it. A file with nothing else is a fault."""
    counted = "1 private message is" if left_out == 1 else f"{left_out} private messages are"
    reading.notes.append(f"{file}: {counted} left out. {_HOW_TO_KEEP}")
    if not kept:
        reading.fault(file, None, f"the file holds only private messages, and they are left out. {_HOW_TO_KEEP}")


def notes(reading: Reading) -> list[str]:
    return [note for note in reading.notes if note.endswith(_HOW_TO_KEEP)]


def warn(reading: Reading) -> None:
    """For `watch`, which passes on no other notes."""
    for note in notes(reading):
        log.warning("%s", note.replace("add --private-messages, or", "set"))
