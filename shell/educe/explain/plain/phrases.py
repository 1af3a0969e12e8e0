"""Every word that the plain wording adds to a knowledge base's own texts.

Each entry is a whole sentence or a whole clause, with slots for texts and for other clauses. Other modules read
the constants in the language that is being spoken, so none keeps one from the time of its import.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence

from educe.explain import denial
from educe.translation import N_, Phrasebook, Plural, _, spoken

sys.modules[__name__].__class__ = Phrasebook

# Certainty

_CERTAINTIES = (
    (1.0, N_("certain")),
    (0.9, N_("almost certain")),
    (0.7, N_("very likely")),
    (0.5, N_("likely")),
    (0.0, N_("possible")),
)
_SURENESS = ((0.9, N_("almost sure")), (0.7, N_("fairly sure")), (0.5, N_("half sure")), (0.0, N_("not very sure")))
_DEGREES = ((0.9, N_("almost fully")), (0.7, N_("largely")), (0.4, N_("partly")), (0.0, N_("a little")))
QUALIFIED = "{text} ({certainty})"


def _word(scale: Sequence[tuple[float, str]], cf: float) -> str:
    return next(_(word) for least, word in scale if round(abs(cf), 9) >= least)


def certainty(cf: float) -> str:
    """How certain a belief is. Only a CF of 1 or -1 is certain."""
    return _word(_CERTAINTIES[abs(cf) < 1 :], cf)


def sureness(cf: float) -> str:
    """How sure someone was of an answer that they were not certain of."""
    return _word(_SURENESS, cf)


def degree(cf: float) -> str:
    """How far a fuzzy term fits, where it does not fit fully."""
    return _word(_DEGREES, cf)


# Joining


def sentence(text: str) -> str:
    """A first word that has capitals or digits of its own, as pH has, stays as it is."""
    first = text.split(" ", 1)[0]
    text = text[0].upper() + text[1:] if first.islower() and not any(map(str.isdigit, first)) else text
    return text if text.rstrip('”“"»\u00a0').endswith((".", "?", "!", ":")) else f"{text}."


def all_of(texts: Sequence[str]) -> str:
    return _joined(texts, _("and"))


def any_of(texts: Sequence[str]) -> str:
    return _joined(texts, _("or"))


def _joined(texts: Sequence[str], word: str) -> str:
    """Items that have commas or conjunctions of their own are kept further apart.

    So is one with a roundabout denial, which would seem to deny the next as well.
    """
    tangled = any(mark in text for text in texts for mark in (", ", f" {_('and')} ", f" {_('or')} "))
    tangled = tangled or any(roundabout() in text for text in texts[:-1])
    between, last = (("; ", "; ") if texts[2:] else (", ", ", ")) if tangled else (", ", " ")
    return f"{between.join(texts[:-1])}{last}{word} {texts[-1]}" if texts[1:] else "".join(texts)


def deny(clause: str) -> str:
    """Only an English clause is reworded. Any other is denied as a whole, which needs none of its grammar."""
    return denial.deny(clause) if spoken().english else _(DENIED).format(clause=clause)


def roundabout() -> str:
    """How a denial of a whole clause begins."""
    return _(DENIED).partition("{")[0] or _(DENIED).partition("}")[2]


def one(label: str) -> str:
    """An instance that is not named."""
    if not spoken().english:
        return _("a {name}").format(name=label) if label[2:] else _("something")
    return f"{'an' if label[0] in 'aeiouAEIOU' else 'a'} {label}" if label[2:] else "something"


def percent(share: float) -> str:
    """Only certainty shows as 100%, and only its absence as 0%."""
    text = f"{100 * share:.2g}" if 0 < share < 0.1 else f"{100 * share:.0f}"
    if text == "100" and share < 1:
        return _("over {percentage}").format(percentage=spoken().percent("99"))
    if 0 < share < 1e-4:
        return _("under {percentage}").format(percentage=spoken().percent("0.01"))
    return spoken().percent(text)


# Things, where the knowledge base has no `means` for them

NAMED = "the {name}"
NAMED_OF = "the {name} of {arguments}"
ANSWER_TO = "the answer to “{question}”"
HOLDS = ("“{name}” holds", "“{name}” does not hold")
HOLDS_FOR = ("“{name}” holds for {arguments}", "“{name}” does not hold for {arguments}")
INSTANCE = "{name} is {kind}"
INSTANCE_IN = "{name} is {kind} in {parent}"
SOME_INSTANCE = "there is {kind}"
ADVISED = ("the advice “{text}” applies", "the advice “{text}” does not apply")
EXCEPTION = ("the exception “{text}” applies", "the exception “{text}” does not apply")
AN_EXCEPTION = ("an exception applies", "no exception applies")
ROW_FITS = ("a listed case fits", "no listed case fits")
SOME_VALUE = "some value"
SOME_CAUSE = "one of the causes is present"
YES_NO = ("yes", "no")
NO_VALUES = "none"
READINGS = Plural("{count} reading, ending with {last}", "{count} readings, ending with {last}")
BETWEEN = "somewhere from {low} to {high}"
GAP = "a gap"
UNKNOWN = "unknown"
AND_MORE = "more"

# Clauses. Where there are two, the second is the negation

DENIED = denial.ROUNDABOUT + "{clause}"
IS = ("{subject} is {value}", "{subject} is not {value}")
INCLUDE = ("{subject} include {value}", "{subject} do not include {value}")
AMONG = ("{value} is among {subject}", "{value} is not among {subject}")
LIST_IS = ("the list for {subject} is: {value}", "the list for {subject} is not: {value}")
LISTED = ("{subject} includes {value}", "{subject} does not include {value}")
KNOWN = ("{subject} is known", "{subject} is not known")
KNOWN_ANY = ("something is known of {subject}", "nothing is known of {subject}")
KNOWN_WHETHER = ("it is known whether {clause}", "it is not known whether {clause}")
UNDECIDED = ("it cannot be decided whether {clause}", "nothing stands in the way of deciding whether {clause}")
CONSISTENT = ("nothing contradicts that {clause}", "something may contradict that {clause}")
SUPPORTS = ("{subject} speaks for it", "{subject} speaks against it")
COMPARED = {
    "=": IS[0],
    "!=": IS[1],
    "<": "{subject} is less than {value}",
    "<=": "{subject} is at most {value}",
    ">": "{subject} is more than {value}",
    ">=": "{subject} is at least {value}",
}
COMPARED_DATES = COMPARED | {
    "<": "{subject} is before {value}",
    "<=": "{subject} is no later than {value}",
    ">": "{subject} is after {value}",
    ">=": "{subject} is no earlier than {value}",
}
VERY, SOMEWHAT = "very {term}", "somewhat {term}"
ALWAYS, NEVER = "it always applies", "it never applies"
AT_LEAST = "at least {least} of these hold: {clauses}"
UNLESS = "{clause}, unless {exception}"
IN_NO_CASE = "there is no case where {clause}"

# Amounts

OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by", "^": "to the power of"}
NEGATIVE = "minus {0}"
FUNCTIONS = {
    "days": "the number of days from {0} to {1}",
    "years": "the number of years from {0} to {1}",
    "abs": "the size of {0}",
    "round": "{0}, rounded",
    "floor": "{0}, rounded down",
    "ceil": "{0}, rounded up",
    "ceiling": "{0}, rounded up",
    "mod": "the remainder of {0} divided by {1}",
    "sqrt": "the square root of {0}",
    "size": "the number of items in {0}",
    "length": "the number of characters in {0}",
    "days-and-fraction": "the number of days from {0} to {1}",
    "months": "the number of whole months from {0} to {1}",
    "hours": "the number of hours from {0} to {1}",
    "minutes": "the number of minutes from {0} to {1}",
    "seconds": "the number of seconds from {0} to {1}",
    "day": "the day of the month of {0}",
    "weekday": "the day of the week of {0}, from 1 for Monday",
    "count": "the number of items in {0}",
    "last": "the end of {0}",
    "readings": "{0}",
}
WITH_OPERANDS = {  # the functions whose words turn on their number of operands
    "date 1": "the day of {0}",
    "date 3": "the date with year {0}, month {1} and day {2}",
    "substring 2": "{0} from character {1} on",
    "substring 3": "the {2} characters of {0} from character {1}",
}
JOINED = "{operands}, joined together"
TEXT_TESTS = {
    "contains": ("{0} contains {1}", "{0} does not contain {1}"),
    "starts-with": ("{0} starts with {1}", "{0} does not start with {1}"),
    "ends-with": ("{0} ends with {1}", "{0} does not end with {1}"),
}
AMOUNTS = {
    "days": ("one day", "{count} days"),
    "weeks": ("one week", "{count} weeks"),
    "months": ("one month", "{count} months"),
    "years": ("one year", "{count} years"),
    "hours": ("one hour", "{count} hours"),
    "minutes": ("one minute", "{count} minutes"),
    "seconds": ("one second", "{count} seconds"),
}
QUOTED = "“{text}”"
FUNCTION = "the {name} of {operands}"
FUNCTION_NAMES = {"min": "least", "max": "greatest", "sum": "total", "mean": "average", "ln": "logarithm"}
COUNT = "the number of cases where {clause}"
AGGREGATE = "the {name} of {amount}, over the cases where {clause}"
CHOICE = "{amount} if {clause}, and otherwise {other}"
CHOSEN = "since {clause}, it is {amount}"
NOT_CHOSEN = "it cannot be worked out, since {clause}"
LEAD = "the lead of the likeliest answer about {rivals}"
IN_THE_RUNNING = Plural("{count} possibility is in the running.", "{count} possibilities are in the running.")
QUESTIONS_LEFT = Plural("About {count} more question.", "About {count} more questions.")
TELLS_APART = "Your answer helps to tell whether {clause}, or else {other}"
MEASURES = {
    "certainty": "the certainty that {clause}",
    "belief": "the evidence that {clause}",
    "disbelief": "the evidence against it that {clause}",
}
TODAY = "today's date"
POINTS = "the points"

# What a model is asked. `what` is a thing, and `clause` an event

QUERIES = {
    "probability": "the chance that {clause}",
    "stationary": "the chance in the long run that {clause}",
    "evidence": "the weight of the findings for it that {clause}",
    "likeliest": "the likeliest state of {what}",
    "best": "the best choice for {what}",
    "mean": "the estimate of {what}",
    "deviation": "the uncertainty in {what}",
    "likelihood": "the chance of these findings",
    "log-likelihood": "the fit of these findings",
    "information": "what {other} tells of {what}",
    "information-value": "the worth of finding out {what}",
    "best-test": "the best thing to find out next",
    "expected-utility": "the expected worth if {clause}",
    "monetary-value": "the expected sum of money if {clause}",
    "certainty-equivalent": "the sure sum that is as good as if {clause}",
    "risk-premium": "the price of the risk if {clause}",
    "abduced": "the chance that {clause}",
    "cover-share": "the chance of the likeliest explanation",
    "covers": "the explanations",
    "smallest-covers": "the simplest explanations",
    "best-cover": "the likeliest explanation",
    "unexplained": "what nothing explains",
    "precedent": "the support from past cases for it that {clause}",
    "nearest": "the list of the most similar past cases",
    "similarity": "the likeness to the past case {case}",
}
PRECEDENT = ("similar past cases suggest that {clause}", "similar past cases do not suggest that {clause}")
PAST_CASE = ("in a past case, the outcome was: {outcome}", "in the past case {name}, the outcome was: {outcome}")
CASE_FINDINGS = {
    "same": "then as now: {now}",
    "different": "then: {then}; now: {now}",
    "only then": "then: {then}; now this is not known",
    "only now": "now: {now}; then this was not recorded",
    "explained": "then: {then}; now this is not known, but it would fit",
}
CASE_LINK = "one cause would explain both that and this: {clause}. The cause is: {cause}"
CASE_PRIVATE = "its other findings are not shown"
QUERY_TESTS = {
    "dominates": (
        "it is at least as good on every count that {clause} as that {other_clause}",
        "it is not as good on every count that {clause} as that {other_clause}",
    ),
    "strictly-dominates": (
        "it is better on every count that {clause} than that {other_clause}",
        "it is not better on every count that {clause} than that {other_clause}",
    ),
    "independent": ("{other} tells nothing of {what}", "{other} may tell something of {what}"),
}
CHANCE_OF = "the chance of {what}"
LIKELIER = ("the findings raise {chance}", "the findings lower {chance}")
BEST_WORTH = "the expected worth of the best choice"
SUPPOSING = "{text}, supposing that {clause}"
DOING = "{text} (if it were brought about that {clause})"
AT_STEP = {1: "{text} after {steps} more readings", -1: "{text} {steps} readings ago", 0: "{text} at reading {steps}"}

# What stands

STANCES = {
    "holds": "{clause}",
    "weak": "there is too little to show that {clause}",
    "slight": "it is only slightly so that {clause}",
    "unknown": "it is not known whether {clause}",
    "unmet": "nothing shows that {clause}",
}
YOU_SAID = "you said that {clause}"
YOU_ANSWERED = "to “{question}” you answered {answer}"
YOU_DID_NOT_KNOW = "you did not know the answer to “{question}”"
YOU_WERE = "{text} (you were {sureness})"
GIVEN = "it is given that {clause}"
BY_DEFAULT = "nothing shows otherwise, so it is taken that {clause}"
CONTRADICTED = "the answers contradict each other on whether {clause}"
OUTRANKED = "it would also follow that {clause}, but a higher level stands"
STRONGEST = "going by the likeliest value, {clause}"
PRIVATE = "this rests on records that are not shown"

# How

ASKING = "What is {subject}?", "Is it so that {subject}?"
REASON_FOR = "Reason: {description}"
REASONS = {  # with no description, and with one
    "for": ("One reason is that:", REASON_FOR),
    "against": ("Against this:", "Against this: {description}"),
    "perhaps": ("It turns on the following.", "If the doubt were settled its way: {description}"),
}
CITED = "{description} ({source})"
SUGGESTS = "This suggests that {clause}"
WORKED_OUT = "It is worked out as {formula}"
BALANCED = "It is a balance of the following."
ASSUMED = "It is assumed that {clause}"
TABLE_RESULT = "what the table gives"
ROW = {
    "used": "Row {number} of the table applies.",
    "fails": "Row {number} of the table does not apply.",
    "open": "It is not known whether row {number} of the table applies.",
}
ROWS = {
    "used": "Further rows that apply: {count}.",
    "fails": "Rows that this rules out: {count}.",
    "open": "Rows that wait for this: {count}.",
}
ROW_GIVES = "Row {number} of the table applies, and gives {amount}."
ROW_FAILS = "Row {number} of the table does not apply, since {clause}."
ROW_BEATEN = "Row {number} of the table fits, but another row comes before it."
NO_ROW = "No row of the table applies."
NO_OTHER_CASE = "None of the listed cases fits."
ADDS = "This adds {points}, since {clause}"
MAY_ADD = "This would add {points} if {clause}, which is not known"
WITHOUT_ANSWERS = "Before any answers it was {value}"
WITHOUT_THIS = "Without this, it would be {value}"
NO_DIFFERENCE = "This makes no difference to it."
NO_FINDINGS = "No answer bears on it yet."
ACT = "Choosing {act} has an expected worth of {worth}"
WORSE_ACT = "Choosing {act} has an expected worth of {worth}, which is {gap} less than for {best}"
SHOWN_ABOVE = "{text}, as explained above"
MORE = Plural("There is {count} more.", "There are {count} more.")
LEFT_OUT = "The earlier steps are left out."
ASSUMING = "This rests on assuming that:"
NOTHING_KNOWN = "Nothing is known about that."
NOTHING_CONCLUDED = "Nothing is concluded."

# Why

COULD_SHOW = ("This could show whether {clause}", "Among other things, this could show whether {clause}")
COULD_FIND = "This helps to find out {subject}"
COULD_ADVISE = "This helps to decide what to advise."
COULD_TELL = "This helps to tell whether {clause}, or whether {other}"
BECAUSE = "It is asked because {clauses}"
NOTHING_POINTS = "No answer so far points one way or the other."
IN_TURN = "That in turn helps to find out {subject}"
THE_CAUSE = "the cause"
WHETHER = "whether {clause}"
IS_A_GOAL = "It is one of the things that this consultation is meant to find out."
ANOTHER = "Each one that you add is taken into account."

# Why not

NOT_CONCLUDED = "It was not concluded that {clause}"
NOT_FOUND = "{subject} was not found out"
IS_CONCLUDED = "But it is concluded that {clause}"
# The second of each pair is for a rule that has a description.
WOULD_NEED = ("One way to it needs that {clause}", "The reason “{description}” needs that {clause}")
EXCEPTED = ("One way to it is barred, since {clause}", "The reason “{description}” is set aside, since {clause}")
SHOWS = ("It follows that {clause}", "The reason “{description}” shows that {clause}")
EVIDENCE = ("There is some evidence that {clause}", "The reason “{description}” gives some evidence that {clause}")
OTHER_CASE = "It would follow only if none of the listed cases fitted."
NOT_COMPUTED = "It could not be worked out."
SCORE_NEEDS = "To settle it, find out {subjects}"
TOO_WEAK = "Taken together, the evidence is too weak."
SETTLED = "Your answer settles it."
A_VALUE = "a value for {subject}"
NO_WAY = "Nothing in this consultation could show it."
MORE_WAYS = Plural(
    "There is {count} more way to conclude it, and it is no nearer.",
    "There are {count} more ways to conclude it, and none is nearer.",
)

# What if

GAINED = "It now follows that {clause}"
LOST = "It no longer follows that {clause}"
STRONGER = "It is now more certain that {clause}"
WEAKER = "It is now less certain that {clause}"
UNASSUMED = "It now follows with nothing assumed that {clause}"
NOW_UNDECIDED = "It can no longer be decided whether {clause}"
NOW_DECIDED = "There is no longer a tie over whether {clause}"
WITH_ASSUMPTIONS = "{text}, assuming that {clauses}"
ADVICE_GAINED = "New advice: {text}"
ADVICE_LOST = "This advice no longer applies: {text}"
CONFLICT_GAINED = "A new contradiction: {text}"
CONFLICT_LOST = "This contradiction is gone: {text}"
NO_CHANGE = "No conclusion changes."

# Conflicts, ties and remarks

FOLLOWS = "it follows that {clause}"
OPPOSED = "{one}, but {other}"
WITHOUT = "{clause} (with these grounds set aside: {reasons})"
WAY_SET_ASIDE = "one way to it is set aside: {reasons}"
BETTER_GROUNDS = 'This question could give better grounds: "{question}"'
DOES_NOT_APPLY = "the question “{question}” does not apply"
FOLLOW_UP = ("a further question applies", "a further question does not apply")
NEVER_SO = "It should never be that {clauses}, and yet it is so"
PRIVATE_CONFLICT = "There is a contradiction in records that are not shown."
CANNOT_BE = "It cannot be that {clauses}"
DISAGREES = "{said}, but the other answers suggest that {clause}"
STRAY = "Something is said of {name}, which is not listed as {kind}, so it is passed over"
TOO_UNSURE = "You were too unsure that {clause} for that answer to count"
ONLY_SUSPECTED = "You were too unsure that {clause} for that answer to count in full, but it is heeded as a suspicion"
CIRCLE = "{subject} cannot be worked out, since it depends on itself"
CIRCLE_THROUGH = "{subject} cannot be worked out, since it depends on itself, by way of {others}"
OTHERS_IN_CIRCLE = "{count} more"
PRIVATE_CIRCLE = "some values in records that are not shown depend on themselves"
SOMETHING_FAILED = "Something could not be worked out, so the advice may be incomplete."
TOO_LARGE = "There are too many possibilities to list."

# Causes and diagnoses

LIKELIEST = "The likeliest explanation is that {clause} (a chance of {chance})"
ONLY = "The only explanation is that {clause}"
OTHERWISE = "Or it may be that {clause} (a chance of {chance})"
OTHER_EXPLANATIONS = "There are other, less likely explanations."
COVERS_CUT = Plural(
    "Only the likeliest explanation is listed. All the others together have a chance of at most {chance}."
    " Further answers may narrow them down.",
    "Only the {count} likeliest explanations are listed. All the others together have a chance of at most {chance}."
    " Further answers may narrow them down.",
)
SETS_CUT = Plural(
    "Only the simplest way is listed. The others are not counted. Further answers may narrow them down.",
    "Only the {count} simplest ways are listed. The others are not counted. Further answers may narrow them down.",
)
AT_LEAST_CHANCE = "at least {chance}"
ACCOUNTS_FOR = "This would explain why {clauses}"
PREDICTS_ABSENT = "Against it, one might expect that {clauses}, and that is not so"
PREDICTS = "It could also mean that {clauses}"
UNEXPLAINED = "Nothing here explains why {clauses}"
NOTHING_TO_EXPLAIN = "So far there is no finding to explain."
ALL_FITS = "The answers fit with everything working as it should."
NO_DIAGNOSIS = "The answers contradict each other, whatever is at fault."
ONLY_DIAGNOSIS = "The answers fit only if {clause}"
DIAGNOSIS = "The answers would fit if {clause}"
OTHER_DIAGNOSIS = "They would also fit if {clause}"
OTHER_DIAGNOSES = "There are other ways to make them fit."
NEXT_CHECK = "The best next check is to find out {subject}"
NO_CHECK = "No check that is left tells these apart."
EXPLAINED_BY = "It would follow if {clauses}"
NEEDS_NO_ASSUMPTION = "It follows with nothing assumed."
NO_ASSUMPTIONS = "Nothing that can be assumed would explain it."

# Answers

NONE_OF_THESE = "none of these"
NOT_THESE = "not {values}"
NO_LONGER_FITS = "The saved answer to “{question}” was {answer}, which no longer fits"
NO_LONGER_USED = "The saved answer about “{name}” was {answer}, but the adviser no longer asks that"
LOOKED_UP = "Something that was looked up for this consultation no longer fits."

# Errors

REFUSED = "“{question}” {problem}"
CANNOT_ANSWER = "The answer cannot be {value}. It takes {takes}."
