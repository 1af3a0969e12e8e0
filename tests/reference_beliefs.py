"""From the evidence about one attribute, for one tuple of arguments, to what is believed of it."""

from dataclasses import dataclass, replace
from functools import reduce

SLACK = 1e-9
NEARLY_CERTAIN = 1 - 1e-12


@dataclass(frozen=True)
class Evidence:
    """MB and MD from what surely holds, and from what possibly does."""

    mb: float = 0
    md: float = 0
    possible_mb: float = 0
    possible_md: float = 0


@dataclass(frozen=True)
class Belief:
    cf: float = 0
    lo: float = 0
    hi: float = 0
    evidence: Evidence = Evidence()
    undecided: bool = False


@dataclass(frozen=True)
class Beliefs:
    values: dict
    others: Belief = Belief()  # of any value that `values` leaves out
    conflict: bool = False

    def __getitem__(self, value):
        return self.values.get(value, self.others)


OTHER = object()
OPEN = Belief(0, -1, 1, Evidence(0, 0, 1, 1), undecided=True)


def accumulate(strengths):
    """MYCIN's combination of evidence of one sign, a pair at a time."""
    if 1 in strengths:
        return 1
    return min(reduce(lambda old, new: old + new * (1 - old), strengths, 0), NEARLY_CERTAIN)


def combine(mb, md, conflict=0):
    return conflict if mb == md == 1 else (mb - md) / (1 - min(mb, md))


def judge(attribute, concluded, given, threshold):
    """`concluded` maps values to the rules' Evidence, and `given` maps values to CFs."""
    above = threshold + SLACK
    evidence = _settle(attribute, concluded, given)
    if attribute.kind == "scale":
        evidence = _outrank(attribute, evidence, above)
    beliefs = {value: _weigh(each) for value, each in evidence.items()}
    conflict = any(each.mb == each.md == 1 for each in evidence.values())
    exclusive = attribute.kind not in ("yes/no", "any of")
    if exclusive and (conflict or sum(each.cf == 1 for each in beliefs.values()) > 1):
        # Any value may be false. One with support may be the true one, and so may the default.
        default = None if _answered(attribute, given) else attribute.default
        beliefs = {
            value: replace(OPEN, hi=1 if each.possible_mb or value == default else 0, evidence=each)
            for value, each in evidence.items()
        }
        return Beliefs(beliefs, beliefs.pop(OTHER), conflict=True)
    if attribute.default is not None and not _answered(attribute, given):
        beliefs = _assume_default(attribute, beliefs, above)
    if exclusive:
        beliefs = _yield_to_rivals(beliefs, above)
    if attribute.closed:
        beliefs = {value: each if value in given else _close(each) for value, each in beliefs.items()}
    beliefs = {value: _decide(each, above) for value, each in beliefs.items()}
    return Beliefs(beliefs, beliefs.pop(OTHER), conflict)


def _answered(attribute, given):
    return bool(given) if attribute.kind == "yes/no" else any(cf > 0 for cf in given.values())


def _settle(attribute, concluded, given):
    values = [*attribute.values, OTHER]
    if attribute.kind == "yes/no":
        values.append(True)
    elif attribute.default is not None:
        values.append(attribute.default)
    evidence = dict.fromkeys(values, Evidence())
    if not _answered(attribute, given):
        evidence |= concluded
    for value, cf in given.items():
        evidence[value] = Evidence(max(cf, 0), max(-cf, 0), max(cf, 0), max(-cf, 0))
    return evidence


def _weigh(evidence):
    return Belief(
        cf=combine(evidence.mb, evidence.md),
        lo=combine(evidence.mb, evidence.possible_md, conflict=-1),
        hi=combine(evidence.possible_mb, evidence.md, conflict=1),
        evidence=evidence,
    )


def _outrank(attribute, evidence, above):
    kept = dict(evidence)
    for rank, value in enumerate(attribute.values):
        higher = [_weigh(evidence[other]) for other in attribute.values[rank + 1 :]]
        if any(each.lo > above for each in higher):
            kept[value] = Evidence()
        elif any(each.hi > above for each in higher):
            kept[value] = replace(evidence[value], mb=0, md=0)
    return kept


def _assume_default(attribute, beliefs, above):
    if attribute.kind == "yes/no" and not attribute.default:
        own = beliefs[True]
        if own.lo > above:
            return beliefs
        return beliefs | {True: replace(own, cf=-1, lo=-1, hi=own.hi if own.hi > above else -1)}
    own = beliefs[attribute.default]
    others = [each for value, each in beliefs.items() if value != attribute.default]
    if own.lo >= -above and not any(each.hi > above for each in others):
        own = replace(own, cf=1, lo=1, hi=1)
    elif own.hi >= -above and not any(each.lo > above for each in others):
        own = replace(own, hi=1)
    return beliefs | {attribute.default: own}


def _yield_to_rivals(beliefs, above):
    result = {}
    for value, own in beliefs.items():
        rivals = [Belief()] + [_decide(each, above) for other, each in beliefs.items() if other != value]
        if own.lo <= 0 and not (own.evidence.mb or own.evidence.md):
            lo = min(own.lo, -max(each.hi for each in rivals))
            own = replace(own, cf=-max(each.cf for each in rivals), lo=lo)
            if own.hi <= 0 and not own.evidence.possible_mb:
                own = replace(own, hi=-min(own.evidence.possible_md or 1, max(each.lo for each in rivals)))
        result[value] = own
    return result


def _close(belief):
    if not belief.evidence.possible_mb:
        return replace(belief, cf=-1, lo=-1, hi=-1)
    return belief if belief.evidence.mb else replace(belief, lo=-1)


def _decide(belief, above):
    if (belief.lo > above) != (belief.hi > above) or (belief.lo < -above) != (belief.hi < -above):
        return replace(belief, cf=0, undecided=True)
    return belief
