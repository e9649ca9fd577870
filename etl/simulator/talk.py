"""The talk of one simulated operation."""

from dataclasses import dataclass

import numpy as np

from teamdb.etl.simulator.rule import ANSWERER, BYSTANDERS, LEADER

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


def talk(
    random: np.random.Generator,
    start_s: float,
    end_s: float,
    habits: Habits,
    stays: dict[str, list[tuple[float, float]]],
) -> list[Line]:
    """Three independent streams: the head surgeon's requests, routine updates, and the bystanders' chat."""
    lines: list[Line] = []

    def say(speaker: str, at: float, length: float, text: str, to: str, act: str, harsh: bool = False) -> float:
        inside = any(joined <= at and at + length <= left for joined, left in stays.get(speaker, ()))
        if inside and at + length <= end_s:
            lines.append(Line(speaker, round(at, 2), round(at + length, 2), text[0].upper() + text[1:], to, act, harsh))
        return at + length

    def pick(options: tuple[str, ...] | list[str]) -> str:
        return options[random.integers(len(options))]

    now = start_s + random.uniform(1, 20)
    while now < end_s:
        item, harsh = pick(_ITEMS), random.random() < habits.harshness
        now = say(LEADER, now, random.uniform(1.2, 3), pick(_REQUESTS).format(item), ANSWERER, "request", harsh)
        if random.random() < habits.answering:
            answer = pick(_ANSWERS).format(item)
            now = say(ANSWERER, now + random.uniform(-0.3, 1.5), random.uniform(0.9, 2), answer, LEADER, "answer")
            if random.random() < 0.5:
                now = say(LEADER, now + random.uniform(0.1, 0.8), 0.6, pick(_CONFIRMATIONS), ANSWERER, "confirm", harsh)
        now += 14 + random.exponential(14)

    now = start_s
    while (now := now + 3 + random.exponential(25)) < end_s:
        speaker = pick([role for role in _UPDATES if role in stays])
        say(speaker, now, random.uniform(1, 2.4), pick(_UPDATES[speaker]), "", "update")

    chatters = [role for role in BYSTANDERS if role in stays]
    now = start_s
    while (now := now + 12 + random.exponential(12)) < end_s:
        if random.random() < habits.chatting:
            say(pick(chatters), now, random.uniform(6, 11), pick(_CHAT), "", "off_topic")
    return lines
