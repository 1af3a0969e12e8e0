"""Miss Manners beside CLIPS: seat guests so that neighbours differ in sex and share a hobby.

Both run the benchmark's usual rules. Making a path has the higher priority in both, as a shell that does not
rank by specificity needs. CLIPS is quickest with the counter in a global variable: as a fact, each change to it
matches the rule for seating again. Both can still go back to an earlier seating. A program that gives that up, and
looks only at the latest, is another algorithm, and CLIPS runs it ten times as fast.
"""

import random
from itertools import pairwise

import clips
from harness import Contender, race

import educe

RULES = """
attribute guest(name, sex, hobby): yes/no
attribute last-seat: number
attribute seating(id, parent, seat, name): yes/no
attribute open(id): yes/no
attribute path(id, name): number
attribute chosen(id, name, hobby): yes/no
attribute count: number
attribute context: one of start, assign-seats, make-path, check-done, print
fact count = 1, context is start

action assign-first-seat:
  when context is start and guest(?name, ?sex, ?hobby) and count is ?c
  do tell seating(?c, 0, 1, ?name), tell path(?c, ?name) = 1, tell count = ?c + 1, tell context is assign-seats

action find-seating:
  when context is assign-seats and seating(?id, ?parent, ?seat, ?name) and unknown open(?id)
    and guest(?name, ?sex, ?hobby) and guest(?next, ?other, ?hobby) and ?other != ?sex and count is ?c
    and unknown path(?id, ?next) unless chosen(?id, ?next, ?hobby)
  do tell seating(?c, ?id, ?seat + 1, ?next), tell open(?c), tell path(?c, ?next) = ?seat + 1,
    tell chosen(?id, ?next, ?hobby), tell count = ?c + 1, tell context is make-path

action make-path priority 1:
  when context is make-path and open(?id) and seating(?id, ?parent, ?last, ?who)
    and path(?parent, ?name) is ?seat and unknown path(?id, ?name)
  do tell path(?id, ?name) = ?seat

action path-done:
  when context is make-path and open(?id)
  do retract open(?id), tell context is check-done

action are-we-done priority 1:
  when context is check-done and last-seat is ?seat and seating(?id, ?parent, ?seat, ?name)
  do tell context is print

action continue:
  when context is check-done
  do tell context is assign-seats

action print-results priority 1:
  when context is print and last-seat is ?last and seating(?id, ?parent, ?last, ?who) and path(?id, ?name) is ?seat
  do retract path(?id, ?name), tell result(?seat, ?name)

action all-done:
  when context is print
  do halt
"""
CLIPS_RULES = [
    "(deftemplate guest (slot name) (slot sex) (slot hobby))",
    "(deftemplate seating (slot id) (slot parent) (slot seat) (slot name) (slot done))",
    "(deftemplate path (slot id) (slot name) (slot seat))",
    "(deftemplate chosen (slot id) (slot name) (slot hobby))",
    "(defglobal ?*count* = 1)",
    "(deftemplate context (slot state))",
    """(defrule assign-first-seat ?x <- (context (state start)) (guest (name ?name)) => (bind ?c ?*count*)
       (assert (seating (id ?c) (parent 0) (seat 1) (name ?name) (done yes)) (path (id ?c) (name ?name) (seat 1)))
       (bind ?*count* (+ ?c 1)) (modify ?x (state assign-seats)))""",
    """(defrule find-seating ?x <- (context (state assign-seats))
       (seating (id ?id) (seat ?seat) (name ?name) (done yes))
       (guest (name ?name) (sex ?sex) (hobby ?hobby)) (guest (name ?next) (sex ~?sex) (hobby ?hobby))
       (not (path (id ?id) (name ?next))) (not (chosen (id ?id) (name ?next) (hobby ?hobby))) => (bind ?c ?*count*)
       (assert (seating (id ?c) (parent ?id) (seat (+ ?seat 1)) (name ?next) (done no))
               (path (id ?c) (name ?next) (seat (+ ?seat 1))) (chosen (id ?id) (name ?next) (hobby ?hobby)))
       (bind ?*count* (+ ?c 1)) (modify ?x (state make-path)))""",
    """(defrule make-path (declare (salience 1)) (context (state make-path))
       (seating (id ?id) (parent ?parent) (done no))
       (path (id ?parent) (name ?name) (seat ?seat)) (not (path (id ?id) (name ?name))) =>
       (assert (path (id ?id) (name ?name) (seat ?seat))))""",
    """(defrule path-done ?x <- (context (state make-path)) ?s <- (seating (done no)) =>
       (modify ?s (done yes)) (modify ?x (state check-done)))""",
    """(defrule are-we-done (declare (salience 1)) ?x <- (context (state check-done)) (last-seat ?seat)
       (seating (seat ?seat)) => (modify ?x (state print)))""",
    "(defrule continue ?x <- (context (state check-done)) => (modify ?x (state assign-seats)))",
    """(defrule print-results (declare (salience 1)) (context (state print)) (last-seat ?last)
       (seating (id ?id) (seat ?last)) ?p <- (path (id ?id) (name ?name) (seat ?seat)) =>
       (retract ?p) (assert (result ?seat ?name)))""",
    "(defrule all-done (context (state print)) => (halt))",
]


def party(seed, size):
    """Half of each sex, each with two or three of three hobbies, so any two share one."""
    rng = random.Random(seed)
    sexes = rng.sample(["m", "f"] * (size // 2), size)
    hobbies = ["h1", "h2", "h3"]
    return [(f"g{n}", sex, hobby) for n, sex in enumerate(sexes) for hobby in rng.sample(hobbies, rng.randint(2, 3))]


def is_valid(guests, result):
    sexes, order = {name: sex for name, sex, _ in guests}, [name for _, name in sorted(result)]
    hobbies = {name: {hobby for other, _, hobby in guests if other == name} for name in sexes}
    suited = all(sexes[a] != sexes[b] and hobbies[a] & hobbies[b] for a, b in pairwise(order))
    return suited and sorted(order) == sorted(sexes) and sorted(dict(result)) == list(range(1, len(sexes) + 1))


def seated(kb, guests, size):
    consultation = kb.consult({"guest": guests, "last-seat": size})
    consultation.run()
    return consultation.rows("result")


def manners(seed):
    kb = educe.loads(RULES)
    for size, target in ((128, 8), (256, 10)):
        guests = party(seed, size)
        facts = " ".join("(guest (name {}) (sex {}) (hobby {}))".format(*guest) for guest in guests)

        def prepare():
            environment = clips.Environment()
            for construct in CLIPS_RULES:
                environment.build(construct)
            return environment

        def in_clips(environment, facts=facts, size=size):
            environment.eval(f"(assert {facts} (last-seat {size}) (context (state start)))")
            environment.run()
            return environment

        def results(environment):
            return [(fact[0], str(fact[1])) for fact in environment.facts() if fact.template.name == "result"]

        yield race(
            f"Miss Manners, {size} guests",
            target,
            Contender("educe", lambda _, guests=guests, size=size: seated(kb, guests, size)),
            Contender("CLIPS", in_clips, prepare, results),
            rounds=3 if size < 200 else 2,
            same=lambda *both, guests=guests: all(is_valid(guests, each) for each in both),
        )
