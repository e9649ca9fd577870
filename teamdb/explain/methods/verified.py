"""The default method: what better teams did at similar moments, kept only where the models agree that it helps.

The best of hundreds of edits looks better than it is, so a third of the seeds have no say in the ranking, and the
gain that is reported is theirs.
"""

from collections import Counter
from collections.abc import Iterator

from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.editing.states import Edit, States
from teamdb.explain.methods.matching import match_by_role

MOST_SUGGESTIONS = 3
# Ways of speaking that are tried for one state, from the most similar examples.
_WAYS_OF_SPEAKING = 2
# A further suggestion must bring this share of the first one's gain.
_OF_THE_BEST = 1 / 3


def verified(search: Search) -> list[Suggestion]:
    trial = search.trial
    candidates = list(_candidates(search))
    gains = trial.gains(trial.each(candidates))  # [seeds, candidates]
    seeds = len(gains)
    ranking_seeds = seeds - max(1, seeds // 3)
    judges = slice(ranking_seeds, None)
    # A lone seed both ranks and judges.
    ranked_gain = gains[: ranking_seeds or 1].mean(0)
    judged_gain = gains[judges].mean(0)
    most_agree = (gains > 0).sum(0) > seeds / 2
    helps = most_agree & (ranked_gain.minimum(judged_gain) > trial.least_gain)

    chosen: list[int] = []
    for candidate in ranked_gain.argsort(descending=True, stable=True).tolist():
        is_small = chosen and ranked_gain[candidate] < _OF_THE_BEST * ranked_gain[chosen[0]]
        if is_small or len(chosen) == MOST_SUGGESTIONS:
            break
        # Edits in neighbouring windows are mostly two ways to mend one moment.
        is_apart = all(abs(candidates[candidate].t - candidates[other].t) > 1 for other in chosen)
        if helps[candidate] and is_apart:
            chosen.append(candidate)
    return [Suggestion([candidates[candidate]], judges) for candidate in chosen]


def _candidates(search: Search) -> Iterator[Edit]:
    """What an example's member did otherwise than their counterpart, in the window where the teams are alike."""
    team = search.trial.states
    editable = search.editable
    tried: Counter[tuple[int, int, str]] = Counter()
    for t, examples in enumerate(search.examples):
        for better in examples:
            partners = match_by_role(better, team, t + 1)
            for their_slot, slot in partners.items():
                if not (better.present[t, their_slot] and editable[t, slot]):
                    continue
                difference = _difference(better, team, partners, t, their_slot)
                if difference and tried[t, slot, difference] < (_WAYS_OF_SPEAKING if difference == "speak" else 1):
                    tried[t, slot, difference] += 1
                    make = team.opposite if difference in ("speak", "stay_silent") else team.voice
                    edit = make(t, slot, better.values[t, their_slot], better.evidence(their_slot))
                    if edit:
                        yield edit


def _difference(better: States, team: States, partners: dict[int, int], t: int, their_slot: int) -> str | None:
    """What this team's member could take from the example's: `speak`, `stay_silent`, or a class of voice."""
    slot = partners[their_slot]
    if not better.speaking[t, their_slot]:
        return "stay_silent" if team.speaking[t, slot] else None
    if team.speaking[t, slot]:
        ours = team.behavior_at(t, slot)
        theirs = team.behavior(slot, better.values[t, their_slot])
        return theirs if ours and theirs != ours else None
    # Someone who speaks in the next window may only have been cut off by the window's edge.
    speaks_next = team.speaking[t + 1 : t + 2, slot].any()
    return "speak" if not speaks_next and _same_cue(better, team, partners, t, their_slot) else None


def _same_cue(better: States, team: States, partners: dict[int, int], t: int, speaker: int) -> bool:
    """Whether this team had what the example's speaker may have been responding to: the speech of the same others in
    that window, or if nobody else spoke there, in the one before."""
    for window in (t, t - 1) if t else (t,):
        cues = [slot for theirs, slot in partners.items() if theirs != speaker and better.speaking[window, theirs]]
        if cues:
            has_responded = window < t and team.speaking[window, partners[speaker]]
            return bool(team.speaking[window, cues].all()) and not has_responded
    return True
