"""The talk of one simulated operation."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from teamdb.etl.simulator.rule import ANSWERER, BYSTANDERS, LEADER

# For each role, when its holder joined and left, in seconds.
Stays = dict[str, list[tuple[float, float]]]

_ITEMS = ("suction", "the retractor", "the saw", "the cutting guide", "irrigation", "the trial implant", "a swab")
_REQUESTS = ("{}, please.", "Can I have {}?", "I need {} now.", "Is {} ready?")
_ANSWERS = ("Here is {}.", "{}, coming.", "Yes, {}.")
_CONFIRMATIONS = ("Thank you.", "Good.", "Got it.")
_UPDATES = {
    "anaesthetist": ("Pressure is stable.", "Heart rate is up a little.", "Antibiotics are in.", "Saturation is fine."),
    "assistant_surgeon": ("I have the tibia.", "Holding here.", "The view is clear.", "A little more flexion."),
    "circulator": ("The count is right.", "Opening the next tray."),
    "technician": ("Tracking is on.", "Calibration is done."),
}
_CHAT = (
    "Did anyone see the match last night? I could not believe the ending.",
    "The canteen has changed its menu again, and not for the better.",
    "We are thinking of going to the coast this summer, if I get the week off.",
    "It took me twenty minutes to find somewhere to park this morning.",
)


@dataclass(frozen=True)
class Habits:
    """How a team behaves for one segment: the chances of answering, of chatting and of a harsh voice."""

    answering: float
    chatting: float
    harshness: float


@dataclass(frozen=True)
class Line:
    speaker: str
    start: float
    end: float
    text: str
    addressee: str
    act: str
    harsh: bool = False


def talk(random: np.random.Generator, start_s: float, end_s: float, habits: Habits, stays: Stays) -> list[Line]:
    """Three independent streams: the head surgeon's requests, routine updates, and the bystanders' chat."""
    scene = _Scene(random, start_s, end_s, habits, stays)
    scene.add_requests()
    scene.add_updates()
    scene.add_chat()
    return scene.lines


@dataclass
class _Scene:
    """One segment's talk. A seed gives the same study only as long as the random numbers are drawn in this order."""

    random: np.random.Generator
    start_s: float
    end_s: float
    habits: Habits
    stays: Stays
    lines: list[Line] = field(default_factory=list)

    def add_requests(self) -> None:
        now_s = self.start_s + self.random.uniform(1, 20)
        while now_s < self.end_s:
            now_s = self._exchange(now_s)
            now_s += 14 + self.random.exponential(14)

    def add_updates(self) -> None:
        speakers = [role for role in _UPDATES if role in self.stays]
        now_s = self.start_s + 3 + self.random.exponential(25)
        while now_s < self.end_s:
            speaker = self._pick(speakers)
            self._say(speaker, now_s, self.random.uniform(1, 2.4), self._pick(_UPDATES[speaker]), "", "update")
            now_s = now_s + 3 + self.random.exponential(25)

    def add_chat(self) -> None:
        speakers = [role for role in BYSTANDERS if role in self.stays]
        now_s = self.start_s + 12 + self.random.exponential(12)
        while now_s < self.end_s:
            if self.random.random() < self.habits.chatting:
                self._say(self._pick(speakers), now_s, self.random.uniform(6, 11), self._pick(_CHAT), "", "off_topic")
            now_s = now_s + 12 + self.random.exponential(12)

    def _exchange(self, now_s: float) -> float:
        """A request, perhaps its answer, and perhaps a confirmation. Returns when it ends."""
        item = self._pick(_ITEMS)
        harsh = self.random.random() < self.habits.harshness
        length_s = self.random.uniform(1.2, 3)
        now_s = self._say(LEADER, now_s, length_s, self._pick(_REQUESTS).format(item), ANSWERER, "request", harsh)
        if self.random.random() >= self.habits.answering:
            return now_s
        answer = self._pick(_ANSWERS).format(item)
        now_s += self.random.uniform(-0.3, 1.5)
        now_s = self._say(ANSWERER, now_s, self.random.uniform(0.9, 2), answer, LEADER, "answer")
        if self.random.random() >= 0.5:
            return now_s
        now_s += self.random.uniform(0.1, 0.8)
        return self._say(LEADER, now_s, 0.6, self._pick(_CONFIRMATIONS), ANSWERER, "confirm", harsh)

    def _say(
        self, speaker: str, start_s: float, length_s: float, text: str, addressee: str, act: str, harsh: bool = False
    ) -> float:
        """Add a line if it fits into the segment and its speaker's stay. Either way, returns when it would end."""
        end_s = start_s + length_s
        is_there = any(joined <= start_s and end_s <= left for joined, left in self.stays.get(speaker, ()))
        if is_there and end_s <= self.end_s:
            sentence = text[0].upper() + text[1:]
            self.lines.append(Line(speaker, round(start_s, 2), round(end_s, 2), sentence, addressee, act, harsh))
        return end_s

    def _pick(self, options: Sequence[str]) -> str:
        return options[int(self.random.integers(len(options)))]
