"""Taking the names of a study's people, teams and recordings out of free text, such as a facilitator's note."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from teamdb.reports.debriefs.cast import Cast
from teamdb.store.reading.timelines import Recording

_TITLES = "dr doctor prof professor mr mrs ms miss mx sir herr frau"
# Words that occur in names and single nobody out.
_GENERIC = frozenset(
    f"{_TITLES} md phd rn jr sr the of and for de del della der den da dos das di du la le el van von zu bin ibn "
    "she her him they them iphone ipad phone laptop guest host speaker member participant person "
    "team group recording meeting session case call chat transcript day week part round test other".split()
)
# Names that are also among the commonest words. In lower case they are taken for the word.
_ORDINARY = re.compile(
    "will|may|can|an|he|do|so|to|in|on|or|is|it|be|go|me|my|no|us|we|you|one|long|soon|just|this|does|has|was|his|its"
)
_CUE_BEFORE = re.compile(rf"\b(ask|asked|tell|told|thank|{'|'.join(_TITLES.split())})\.? +$")
_CUE_AFTER = re.compile(r"'s\b|さん|くん|ちゃん|様|氏|先生|医生|醫生|医师|老师|老師|女士|主任|护士|님|씨|선생")

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean set no space between a name and what follows it.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
# Indic scripts write vowels as marks, which belong to the word.
_PART = re.compile(rf"[{_UNSPACED}]+|(?:{_LETTER}|[\u0900-\u0dff])+|\d+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f]")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "\u2019": "'"})
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


@dataclass(frozen=True)
class _Term:
    """A name or a part of one, as folded words. One that is `doubtful` counts only where it is written as a name."""

    words: tuple[str, ...]
    stand_in: str
    doubtful: bool

    def pattern(self) -> re.Pattern[str]:
        """The words with anything or nothing between them, and with the s of a possessive that has no apostrophe."""
        opening = _same_kind(self.words[0])
        closing = _same_kind(self.words[-1])
        body = r"[\W_]*".join(map(re.escape, self.words))
        possessive = "s?" if closing == _LETTER and len(body) > 2 else ""
        return re.compile(rf"(?<!{opening})(?P<name>{body}){possessive}(?!{closing}|'t\b)")


@dataclass
class _Mention:
    start: int
    end: int
    stand_ins: set[str]


class Redactor:
    """Knows every name in a study, and what stands in for it on one recording's anonymous page."""

    def __init__(self, recording: Recording, cast: Cast, recordings: Sequence[Recording]) -> None:
        roles = {member["role"] or "" for other in recordings for member in other.members}
        self._generic = _GENERIC | {word for role in roles for word in _words(role)}
        self._terms: set[_Term] = set()
        stand_ins_here = _stand_ins_by_words(recording, cast)
        for other in recordings:
            is_this_recording = other.name == recording.name
            for member in other.members:
                name = member["name"]
                person = member["person"] or ""
                if is_this_recording:
                    stand_in = cast.short(name)
                else:
                    stand_in = stand_ins_here.get(_words(person)) or stand_ins_here.get(_words(name), "someone else")
                self._terms.update(self._terms_of(name, stand_in, of_person=True))
                self._terms.update(self._terms_of(person, stand_in, of_person=True))
            which_recording = "this recording" if is_this_recording else "another recording"
            which_team = "this team" if other.team == recording.team else "another team"
            self._terms.update(self._terms_of(other.name, which_recording, of_person=False))
            self._terms.update(self._terms_of(other.team or "", which_team, of_person=False))

    def __call__(self, text: str) -> str:
        """The text with a stand-in for each name. A name that could mean several is credited to none of them."""
        text = unicodedata.normalize("NFC", text)
        mentions = _joined(text, _longest_readings(self._mentions(text)))
        for mention in reversed(mentions):
            stand_in = min(mention.stand_ins) if len(mention.stand_ins) == 1 else _neutral(mention.stand_ins)
            text = text[: mention.start] + stand_in + text[mention.end :]
        return text

    def _terms_of(self, name: str, stand_in: str, *, of_person: bool) -> Iterator[_Term]:
        """Teams and recordings are often named with ordinary words, so the parts of their names are doubtful."""
        umlauts_spelled_out = name.lower().translate(_SPELLED_OUT)
        split_at_capitals = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
        for words in {_words(spelling) for spelling in (name, umlauts_spelled_out, split_at_capitals)}:
            if set(words) <= self._generic:
                continue
            yield _Term(words, stand_in, _is_doubtful("".join(words)))
            parts = [part for word in words for part in _parts(word)]
            for part in parts:
                if not (part in self._generic or part.isdigit() or _is_letter(part)):
                    is_doubtful = not of_person or len(part) == 1 or _is_doubtful(part)
                    yield _Term((part,), stand_in, is_doubtful)

    def _mentions(self, text: str) -> Iterator[_Mention]:
        pieces = [_folded(character) for character in text]
        folded = "".join(pieces)
        # For each folded character, and for the end, its place in the text.
        places = [place for place, piece in enumerate(pieces) for _ in piece] + [len(text)]
        for term in self._terms:
            if term.words[0] not in folded:
                continue
            for match in term.pattern().finditer(folded):
                start = places[match.start()]
                if _is_a_name(term, match, has_capital=text[start].isupper()):
                    yield _Mention(start, places[match.end()], {term.stand_in})


def _stand_ins_by_words(recording: Recording, cast: Cast) -> dict[tuple[str, ...], str]:
    """What this recording's members are called, by the words of their names and of their person ids."""
    stand_ins = {}
    for member in recording.members:
        for name in (member["name"], member["person"] or ""):
            if words := _words(name):
                stand_ins[words] = cast.short(member["name"])
    return stand_ins


def _is_a_name(term: _Term, match: re.Match[str], *, has_capital: bool) -> bool:
    """Whether a match in the folded text means the name, and not an ordinary word that is spelled like it."""
    has_added_s = match.end() > match.end("name")
    if has_added_s and _ORDINARY.fullmatch(match[0]):
        return False
    is_doubtful = term.doubtful or (has_added_s and len(match["name"]) < 4)
    has_cue = _CUE_BEFORE.search(match.string, 0, match.start()) or _CUE_AFTER.match(match.string, match.end())
    return not is_doubtful or bool(has_cue) or has_capital


def _longest_readings(mentions: Iterator[_Mention]) -> list[_Mention]:
    """In order, without those that lie inside another. Those of the very same letters pool their stand-ins."""
    longest: list[_Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not longest or mention.end > longest[-1].end:
            longest.append(mention)
        elif (longest[-1].start, longest[-1].end) == (mention.start, mention.end):
            longest[-1].stand_ins |= mention.stand_ins
    return longest


def _joined(text: str, mentions: list[_Mention]) -> list[_Mention]:
    """Mentions that overlap are one, and so are parts of one name that stand together."""
    joined = mentions[:1]
    for mention in mentions[1:]:
        last = joined[-1]
        shared = last.stand_ins & mention.stand_ins
        stands_beside = not text[last.end : mention.start].strip(" -")
        if mention.start < last.end or (shared and stands_beside):
            joined[-1] = _Mention(last.start, mention.end, shared or last.stand_ins | mention.stand_ins)
        else:
            joined.append(mention)
    return joined


def _neutral(stand_ins: set[str]) -> str:
    for kind in ("team", "recording"):
        if stand_ins <= {f"this {kind}", f"another {kind}"}:
            return f"a {kind}"
    return "someone"


def _folded(text: str) -> str:
    """
    >>> _folded("JOSÉ Sørensen")
    'jose sorensen'
    """
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def _words(name: str) -> tuple[str, ...]:
    return tuple(_PART.findall(_folded(name)))


def _parts(word: str) -> set[str]:
    """Where no space shows where the family name ends, it may end anywhere.

    >>> sorted(_parts("王小明"))
    ['小明', '王', '王小', '王小明']
    """
    if not _IS_UNSPACED.match(word):
        return {word}
    return {word[:cut] for cut in range(1, len(word) + 1)} | {word[cut:] for cut in range(len(word) - 1)}


def _is_letter(word: str) -> bool:
    """In a script without spaces, one character can be a whole name."""
    return len(word) == 1 and not _IS_UNSPACED.match(word)


def _is_doubtful(name: str) -> bool:
    is_small_number = name.isdigit() and len(name) < 3
    return _is_letter(name) or is_small_number or bool(_ORDINARY.fullmatch(name))


def _same_kind(word: str) -> str:
    """A pattern for the characters that, beside this word, would make it part of a longer one."""
    if _IS_UNSPACED.match(word):
        return r"[^\s\S]"
    return r"\d" if word.isdigit() else _LETTER
