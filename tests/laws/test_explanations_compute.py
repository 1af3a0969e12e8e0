"""Law 5: the numbers in `how` reproduce the certainty shown, and no proof goes in a circle."""

import networkx
from pytest import approx

import educe
from laws.harness import close_to, examples, replay, to_explain
from reference import Reference
from reference_beliefs import SLACK, accumulate, combine
from theories import cases


def check_condition(condition, beliefs, above):
    for part in condition["parts"]:
        check_condition(part, beliefs, above)
    cf, parts = condition["cf"], [part["cf"] for part in condition["parts"]]
    read = beliefs.get(condition["belief"])
    match condition["kind"]:
        case "and":
            assert cf == close_to(min(parts, default=1)), condition
        case "or":
            assert cf == close_to(max(parts)), condition
        case "at least":
            assert cf == close_to(sorted(parts)[-condition["least"]]), condition
        case "unless":
            blocked = any(part > above for part in parts[1:])
            # An exception that is only possible blocks too, and its CF is 0.
            assert cf == 0 if blocked else cf in (0, close_to(parts[0])), condition
        case "rival":
            assert parts[0] > above, condition
            assert cf in (0, close_to(parts[0])), condition
        case "literal" if read:
            assert cf == close_to(read["cf"]), condition
        case "not" if read:
            assert cf == close_to(-read["cf"]), condition


def check_justification(justification, beliefs, above):
    used = [justification["premise"], *justification["inputs"]]
    for condition in used:
        check_condition(condition, beliefs, above)
    if justification["sure"] and not any(each["kind"] == "points" for each in used):
        assert justification["premise"]["cf"] > (0 if justification["term"] else above), justification
        strength = min(each["cf"] for each in used)
        assert justification["strength"] == close_to(strength), justification
        assert justification["contribution"] == close_to(strength * justification["rule_cf"]), justification


def check_block(belief):
    """A Sugeno block's numbers are shown to six digits."""
    fired = [(float(each["term"]), each["contribution"]) for each in belief["justifications"] if each["sure"]]
    whole = sum(strength for _, strength in fired) if "mean" in belief["note"] else 1
    shown = float(belief["statement"].rpartition(" = ")[2])
    assert shown == approx(sum(number * strength for number, strength in fired) / whole, rel=1e-4, abs=1e-4), belief
    assert belief["cf"] == 1, belief


def check_belief(belief, beliefs, above):
    for justification in belief["justifications"]:
        check_justification(justification, beliefs, above)
    cfs = [each["contribution"] for each in belief["justifications"] if each["sure"]]
    match belief["basis"]:
        case "rules" if belief["note"].startswith("the weighted"):
            check_block(belief)
        case "rules":
            mb, md = accumulate([cf for cf in cfs if cf > 0]), accumulate([-cf for cf in cfs if cf < 0])
            assert (belief["belief"], belief["disbelief"]) == (close_to(mb), close_to(md)), belief
            assert belief["cf"] == close_to(combine(mb, md)), belief
        case "rival" | "outranked":
            assert belief["cf"] == close_to(-max(beliefs[each]["cf"] for each in belief["rivals"])), belief
        case "closed" | "default":
            assert abs(belief["cf"]) == 1, belief
        case "conflict" | "undecided" | "nothing" | "tie" | "inapplicable":
            assert belief["cf"] == 0, belief
        case basis:
            assert basis == "given"


def supports(beliefs):
    """An edge from each belief to those that its certainty is computed from."""
    graph = networkx.DiGraph()
    for statement, belief in beliefs.items():
        if belief["basis"] == "rules":
            sure = [each for each in belief["justifications"] if each["sure"]]
            graph.add_edges_from((statement, other) for each in sure for other in each["in_list"])
    return graph


@examples(cases(), 50)
def test_the_numbers_in_how_give_each_certainty(case):
    consultation = educe.loads(str(case.theory)).consult()
    *_, (_, given) = replay(case, consultation)
    world = Reference(case.theory).run(given)
    for subject in to_explain(case, world, 8) + case.queries:
        proof = consultation.how(str(subject)).to_dict()
        beliefs, above = proof["beliefs"], world.threshold + SLACK
        # A bare name asks about the attribute, so the proof says which statement it is of.
        assert abs(proof["cf"]) == close_to(abs(consultation.cf(str(subject)))), str(subject)
        for root in proof["roots"]:
            check_condition(root, beliefs, above)
        for belief in beliefs.values():
            check_belief(belief, beliefs, above)
        assert networkx.is_directed_acyclic_graph(supports(beliefs)), str(subject)
