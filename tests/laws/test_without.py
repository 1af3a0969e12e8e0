"""`without` equals a run of the reference evaluator on the theory with those facts and rules deleted."""

import random
import re
from dataclasses import replace

import pytest

import educe
import reference
from batch.test_equals_consultations import NOT_GROUND, ROWS, consultation, random_columns, same
from laws.harness import close_to, examples, literals, replay
from laws.test_interviews_agree import interview, known_by_rules
from reference_syntax import Attribute, Goal, Is, Ref, Rule, Table, walk
from theories import cases, interviews

NAMES = ("doubt", "hunch", "proof")


class Endorsed:
    """A theory with endorsements on some of its attributes, rules and tables, of which the first two are set aside."""

    def __init__(self, case):
        self.theory, self.chance = case.theory, random.Random(case.seed)
        bearers = [each for each in self.theory.declarations if isinstance(each, Attribute | Rule | Table)]
        self.borne = {each.name: self.chance.choice(NAMES) for each in bearers if self.chance.random() < 0.3}
        self.aside = {name for name, borne in self.borne.items() if borne != "proof"}
        kept = [d for d in self.theory.declarations if not (isinstance(d, Rule | Table) and d.name in self.aside)]
        self.whole, self.rest = (reference.Reference(t) for t in (self.theory, replace(self.theory, declarations=kept)))

    def _line(self, each):
        if not isinstance(each, Attribute | Rule | Table) or each.name not in self.borne:
            return str(each)
        note = f" endorsed {self.borne[each.name]}"
        return f"{each}{note}" if isinstance(each, Attribute) else re.sub(r"^\w+ \w+", rf"\g<0>{note}", str(each))

    def text(self, *more):
        lines = [self._line(each) for each in self.theory.declarations if not isinstance(each, Goal)]
        return "\n".join([*(f'endorsement {name} against "a {name}"' for name in NAMES), *lines, *more])

    def worlds(self, given):
        return self.whole.run(given), self.rest.run(
            {key: cfs for key, cfs in given.items() if key[0] not in self.aside}
        )

    def ground(self):
        """A literal of each attribute."""
        for each in self.theory.all(Attribute):
            ref = Ref(each.name, tuple(self.theory.sorts[label][0] for label in each.labels))
            yield Is(ref, self.chance.choice(each.values or (1, 2))) if each.kind != "yes/no" else Is(ref)


def without(condition):
    return f"({condition}) without (doubt, hunch)"


def lower(worlds, condition):
    """None where the language leaves the answer open."""
    read = {each.name for each in walk(condition) if isinstance(each, Ref)}
    if any(read & world.unspecified or world.leaves_open(condition, world) for world in worlds):
        return None
    return min(world.cf(condition) for world in worlds)


def check_history(case):
    endorsed = Endorsed(case)
    # What the base itself reads is kept up through each change. Other queries get copies of their own.
    kept_up = [each for each in endorsed.ground() if endorsed.chance.random() < 0.8]
    kb = educe.loads(endorsed.text(*(f'test "{n}": expect {without(each)}' for n, each in enumerate(kept_up))))
    c, plain, given = kb.consult(), educe.loads(str(case.theory)).consult(), {}
    for (_, given), _ in zip(replay(case, c), replay(case, plain), strict=True):  # noqa: B007
        c.update()
    worlds = endorsed.worlds(given)
    for world, slow in zip(worlds, (endorsed.whole, endorsed.rest), strict=True):
        world.leaves_open = slow.leaves_open
    decided = [each for each in case.queries if all(w.cf(each) == w.cf(each, sure=False) for w in worlds)]
    found = [each for world in worlds for name in world.attributes for each in literals(world, name)]
    for condition in [*endorsed.chance.sample(found, min(len(found), 12)), *decided[:3]]:
        if (expected := lower(worlds, condition)) is not None:
            assert c.cf(without(condition)) == close_to(expected), without(condition)
    for condition in found[-2:]:
        assert str(c.how(without(condition))) and c.why_not(without(condition)).render(plain=True)
        assert not {"doubt", "hunch"} & set(c.value(f"endorsements({without(condition)})"))
    assert kb.goals == plain.kb.goals
    for report in ("conclusions", "conflicts", "undecided"):
        assert getattr(c, report)() == getattr(plain, report)(), report
    assert (len(c.remarks()), len(c.facts())) == (len(plain.remarks()), len(plain.facts()))
    assert all({each.name for each in result.endorsements} <= set(NAMES) for result in c.conclusions())


test_without_is_a_run_with_those_facts_and_rules_deleted = examples(cases(), 30)(check_history)
test_so_it_is_with_questions_that_may_not_apply = examples(cases(["only if"]), 10)(check_history)


@examples(interviews(), 30)
def test_an_interview_finds_what_all_the_answers_would_give(case):
    endorsed = Endorsed(case)
    aim = list(endorsed.ground())[-1]
    if any(endorsed.theory.attributes()[aim.ref.name].labels):
        return
    text = endorsed.text(f"define aim = certainty({without(aim)})", "goal aim")
    c, given, unasked = interview(case, text)
    worlds = endorsed.worlds(given)
    for (name, args), cfs in unasked.items():
        if worlds[0].attributes[name].ask == "ask first" or not any(known_by_rules(w, name, args) for w in worlds):
            given = reference.tell(case.theory, given, name, args, cfs)
    for each in worlds, endorsed.worlds(given):
        if not any(aim.ref.name in world.unspecified for world in each):
            assert c.value("aim") == close_to(min(world.cf(aim) for world in each))


@pytest.mark.filterwarnings("ignore:inputs with no column")
@examples(cases(never=NOT_GROUND), 8)
def test_a_batch_agrees_with_consultations(case):
    endorsed = Endorsed(case)
    show = [f"certainty({without(each)})" for each in endorsed.ground()]
    kb = educe.loads(endorsed.text())
    if columns := random_columns(endorsed.chance, kb):
        found = kb.batch(columns, show)
        for row in range(0, ROWS, 3):
            c = consultation(kb, columns, row)
            assert all(same(found[text][row], c.value(text)) for text in show), row
