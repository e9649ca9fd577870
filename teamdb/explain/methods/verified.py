"""The default method: what better teams did at similar moments, kept only where the models agree that it helps.

The best of hundreds of edits looks better than it is, so a third of the seeds have no say in the ranking, and the
gain that is reported is theirs.
"""

from collections import Counter
from collections.abc import Iterator

from teamdb.explain.editing.edits import Edit, States
from teamdb.explain.editing.search import Search, Suggestion, evidence
from teamdb.explain.methods.matching import match_by_role

MOST_SUGGESTIONS = 3
# Ways of speaking that are tried for one state, from the most similar examples.
_VARIANTS = 2
# A further suggestion must bring this share of the first one's gain.
_OF_THE_BEST = 1 / 3


def verified(search: Search) -> list[Suggestion]:
    trial, candidates = search.trial, list(_shown(search))
    gains = trial.gains(trial.each(candidates))
    choosing = len(gains) - max(1, len(gains) // 3)
    judges = slice(choosing, None)
    ranking, judged = gains[: choosing or 1].mean(0), gains[judges].mean(0)
    helps = ((gains > 0).sum(0) > len(gains) / 2) & (ranking.minimum(judged) > trial.least_gain)
    chosen: list[int] = []
    for at in ranking.argsort(descending=True, stable=True).tolist():
        if len(chosen) == MOST_SUGGESTIONS or (chosen and ranking[at] < _OF_THE_BEST * ranking[chosen[0]]):
            break
        # Edits in neighbouring windows are mostly two ways to mend one moment.
        if helps[at] and all(abs(candidates[at].t - candidates[other].t) > 1 for other in chosen):
            chosen.append(at)
    return [Suggestion([candidates[at]], judges) for at in chosen]


def _shown(search: Search) -> Iterator[Edit]:
    """What an example's member did otherwise than their counterpart, in the window where they are alike."""
    own, editable = search.trial.states, search.editable
    tried: Counter[tuple[int, int, str | None]] = Counter()
    for t, examples in enumerate(search.examples):
        for better in examples:
            partner = match_by_role(better, own, t + 1)
            for theirs, slot in partner.items():
                if not (better.present[t, theirs] and editable[t, slot]):
                    continue
                shown, source, speaks = better.values[t, theirs], evidence(better, theirs), better.speaking[t, theirs]
                if speaks and own.speaking[t, slot]:
                    mine, wanted = own.behavior(slot, own.values[t, slot]), own.behavior(slot, shown)
                    if mine and wanted and wanted != mine and not tried[t, slot, wanted]:
                        tried[t, slot, wanted] += 1
                        yield own.voice(t, slot, shown, source)
                elif speaks != own.speaking[t, slot] and tried[t, slot, None] < (_VARIANTS if speaks else 1):
                    # Someone who speaks in the next window may only have been cut off by the window's edge.
                    if speaks and (
                        own.speaking[t + 1 : t + 2, slot].any() or not _same_cue(better, own, partner, t, theirs)
                    ):
                        continue
                    tried[t, slot, None] += 1
                    if edit := own.speech(t, slot, shown, source) if speaks else own.silence(t, slot, source):
                        yield edit


def _same_cue(better: States, own: States, partner: dict[int, int], t: int, speaker: int) -> bool:
    """Whether this team had what the example's speaker may have been responding to: the speech of the same others in
    that window, or if nobody else spoke there, in the one before."""
    for at in range(t, max(t - 2, -1), -1):
        cues = [slot for theirs, slot in partner.items() if theirs != speaker and better.speaking[at, theirs]]
        if cues:
            return bool(own.speaking[at, cues].all()) and (at == t or not own.speaking[at, partner[speaker]])
    return True
