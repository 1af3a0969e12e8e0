"""The commands that explain and show, and change no fact."""

from __future__ import annotations

import re
from functools import partial

from educe import Attribute, Error
from educe.console import networks, report, timelines
from educe.consultation.goals import explained
from educe.families.temporal.view import TimeModel
from educe.names import did_you_mean, fold, listed, nearest
from educe.reading.answers import containing, has_menu, label
from educe.repl.editing import show_answers
from educe.repl.questions import show_choices
from educe.repl.saving import file_named
from educe.repl.state import State
from educe.repl.syntax import COMMANDS, SUBJECT, offered, read_call
from educe.translation import ENGLISH, N_, _, speaking, spoken

TOPICS: tuple[str, ...] = (
    "conclusions",
    "answers",
    "advice",
    "conflicts",
    "extensions",
    "beliefs",
    "attributes",
    "networks",
    "cliques",
)
TOPICS += ("models", "trellis")
SWITCHES = ("--labels", "--all")

_SWITCH = re.compile(r"(?<!\S)--[a-z]+(?!\S)")
_EXTENSIONS = 50
_ANSWERING = N_(
    "Answer with a value, its number in the menu or its first letters, or with unknown (or ?). "
    "If you are not sure, add a certainty up to 1: yes 0.7, or neg 0.8, pos 0.2. "
    "Type a series as yes, no, ? or 1.2 2.1 ? 4.4, or read it with from FILE [COLUMN]. "
    "Put a / before a command that is also a value, and quotes round an answer that looks like a command."
)


def why(state: State, subject: str) -> None:
    if subject:
        how(state, subject)
    elif state.changing:
        state.screen.say(_("You asked to change this answer. Type back to leave it as it was."))
    elif state.question is None:
        raise Error(_("No question is open. Type how to see how the conclusions were reached."))
    else:
        reasons = state.consultation.why()
        state.screen.explanation(reasons.outline(state.whys, plain=state.screen.plain_words))
        state.whys += 1
        if state.whys == 1 and reasons.steps and not state.screen.plain_words:
            state.screen.say("Type why again to go a step nearer the goal.", "faint")


def how(state: State, argument: str) -> None:
    switches = _SWITCH.findall(argument)
    if unknown := [switch for switch in switches if switch not in SWITCHES]:
        raise Error(f"how takes {listed(SWITCHES, 'and')}, not {unknown[0]}.")
    consultation, subject = state.consultation, _asked(_SWITCH.sub("", argument))
    prove = partial(consultation._how, on_demand=True)
    with state.naming(subject):
        proof = explained(consultation._case, prove, subject) if subject else prove(None)
    labels, whole = "--labels" in switches, "--all" in switches
    state.screen.explanation(proof.outline(labels=labels, whole=whole, plain=state.screen.plain_words and not labels))


def explain(state: State, argument: str) -> None:
    from educe.explain.abduction import Abduction

    switches, subject = set(_SWITCH.findall(argument)), _asked(_SWITCH.sub("", argument))
    wanted = state.consultation.abductive and switches <= {"--all"}
    found = state.consultation.explain(subject or None) if wanted else None
    if not isinstance(found, Abduction):
        how(state, argument)
    elif report.show_abduction(state.screen, found, whole=bool(switches)):
        state.screen.say(
            _("For the rest in full: {command}").format(
                command=f"{COMMANDS['explain'].word} {subject}".rstrip() + " --all"
            ),
            "faint",
        )


def _asked(text: str) -> str:
    return text.strip().removesuffix("?")


def why_not(state: State, condition: str) -> None:
    consultation = state.consultation
    with state.naming(condition):
        found = explained(consultation._case, consultation.why_not, _asked(_SWITCH.sub("", condition)))
    state.screen.explanation(found.outline(whole="--all" in condition.split(), plain=state.screen.plain_words))


def how_to(state: State, condition: str) -> None:
    consultation = state.consultation
    with state.naming(condition):
        ways = explained(consultation._case, consultation.how_to, _asked(condition))
    state.screen.explanation(ways.outline(plain=state.screen.plain_words))


def what_if(state: State, facts: str) -> None:
    state.list_changes(state.consultation.what_if(_asked(facts)))
    state.screen.say(_("That is only supposed: your answers stand."), "faint")


def _attribute(state: State, name: str) -> Attribute | None:
    attributes = state.opened.kb.attributes() if state.opened else []
    return next((attribute for attribute in attributes if fold(attribute.name) == fold(name)), None)


def show(state: State, argument: str) -> None:
    """An attribute or a network hides a topic of the same name."""
    consultation, screen = state.consultation, state.screen
    if networks.network_named(consultation.kb, argument):
        networks.View(consultation, argument).show(screen)
        if not _attribute(state, argument):
            return
        screen.gap()
    elif timelines.model_named(consultation, argument):
        timelines.show_estimate(screen, consultation.estimate(argument))
        if not _attribute(state, argument):
            return
        screen.gap()
    if attribute := _attribute(state, argument):
        if beliefs := consultation.beliefs(attribute.name):
            report.show_beliefs(screen, beliefs)
            return
        if attribute.arguments:
            screen.say(f"Nothing is believed about {attribute.name}.")
            return
    elif found := re.fullmatch(r"extensions(?:\s+([1-9][0-9]{0,5}))?", argument, re.IGNORECASE):
        if consultation.undecided():
            report.show_extensions(screen, consultation, int(found[1] or _EXTENSIONS))
        else:
            screen.say(_("There is no tie to settle."))
        return
    elif found := re.fullmatch(r"cliques(?:\s+([^\s(]+))?", argument, re.IGNORECASE):
        for name in [found[1]] if found[1] else _networks(state):
            networks.show_cliques(screen, consultation, name)
        return
    elif found := timelines.TRELLIS.fullmatch(argument):
        for name in [found[1]] if found[1] else _with_trellis(state):
            timelines.show_trellis(screen, consultation.trellis(name))
        return
    elif fold(argument) in ("", "facts", *TOPICS):
        _show_topic(state, fold(argument))
        return
    with state.naming(argument):
        try:
            screen.say(f"{argument}: {explained(consultation._case, consultation.show, argument)}")
        except Error:
            near = nearest(argument, [*(each.name for each in consultation.kb.attributes()), *TOPICS, "tests"])
            if near in (*TOPICS, "tests") and not _attribute(state, near) and re.fullmatch(r"\w+", argument):
                command = f"show {near}" if near in TOPICS else near
                raise Error(f"Nothing here is called {argument}. Did you mean the command {command}?") from None
            raise


def _show_topic(state: State, topic: str) -> None:
    consultation, screen = state.consultation, state.screen
    if topic in ("", "conclusions"):
        show_conclusions(state)
    elif topic in ("answers", "facts"):
        show_answers(state)
    elif topic == "attributes":
        screen.say(", ".join(map(_signature, consultation.kb.attributes())))
    elif topic == "networks":
        screen.say(", ".join(_networks(state)))
    elif topic == "models" and (models := [*consultation.kb.networks(), *map(_signature, consultation.time_models())]):
        screen.say(", ".join(models))
    elif topic == "beliefs" and (beliefs := consultation.beliefs()):
        report.show_beliefs(screen, beliefs)
    elif topic == "conflicts" and (conflicts := consultation.conflicts(plain=screen.plain_words)):
        report.show_conflicts(screen, consultation, conflicts)
    elif topic == "advice" and (advice := consultation.advice(plain=screen.plain_words)):
        report.show_advice(screen, advice)
    else:
        screen.say(f"There {'is' if topic == 'advice' else 'are'} no {topic}.")


def _networks(state: State) -> list[str]:
    if names := list(state.consultation.kb.networks()):
        return names
    raise Error("This knowledge base has no network.")


def _with_trellis(state: State) -> list[str]:
    if names := [model.name for model in state.consultation.time_models() if model.has_trellis]:
        return names
    raise Error("This knowledge base has no hmm or chain.")


def tests(state: State, subject: str) -> None:
    """With no subject it takes each network that has a decision."""
    deciding = [name for name, network in state.consultation.kb.networks().items() if network.decisions]
    for name in [subject] if subject else deciding or _networks(state):
        networks.show_tests(state.screen, state.consultation, name)


def show_conclusions(state: State) -> None:
    title = _("Conclusions so far") if state.question else _("Conclusions")
    report.show_report(state.screen, state.consultation, title, COMMANDS["explain"].word)
    state.reported = state.question is None


def rule(state: State, name: str) -> None:
    kb = state.consultation.kb
    if name:
        state.screen.verbatim(kb.rule(name))
    else:
        state.screen.say(", ".join(kb.rules()) or "There are no rules.")


def trace(state: State, setting: str) -> None:
    if setting.lower() not in ("", "on", "off"):
        raise Error("Type trace on, or trace off.")
    state.tracing = setting.lower() == "on" if setting else not state.tracing
    state.screen.say("Trace is on: each answer lists what it changes." if state.tracing else "Trace is off.")


def wording(state: State, setting: str) -> None:
    screen = state.screen
    if setting.lower() not in ("", "plain", "author"):
        raise Error("Type wording plain, or wording author.")
    screen.plain_words = setting.lower() == "plain" if setting else not screen.plain_words
    state.whys = 0
    if consultation := state.opened:  # what has been pointed out is known by its text
        state.conflicts = {conflict.text for conflict in consultation.conflicts(plain=screen.plain_words)}
        state.undecided = set(consultation.undecided(plain=screen.plain_words))
    screen.say(f"Explanations are {'in plain words' if screen.plain_words else 'for the author of the rules'}.")


def plot(state: State, argument: str) -> None:
    from educe import plots

    found = re.fullmatch(rf"({SUBJECT}(?:\.[^\s./]+)?)\s*(.*)", argument, re.DOTALL)
    picture = state.consultation.plot(found[1] if found else argument)
    if found and found[2]:
        plots.save(picture, path := file_named(found[2]))
        state.screen.say(f"Wrote {path}.")
    else:
        state.screen.verbatim(plots.to_text(picture, state.screen.width - 1))


def help_(state: State, name: str) -> None:
    screen, call, attribute = state.screen, read_call(name, None), _attribute(state, name)
    if not name:
        with speaking(state.language if screen.plain_words else ENGLISH):
            _overview(state)
    elif call and screen.plain_words and not spoken().english and call.command in offered().values():
        screen.say(call.command.purpose, "", f"{call.command.signature}  ", "strong")
        return
    elif state.opened and (network := networks.network_named(state.opened.kb, name)):
        networks.describe(screen, state.opened.kb, network)
    elif state.opened and (model := timelines.model_named(state.opened, name)):
        timelines.describe(screen, model)
    elif not call and not attribute:
        names = [*COMMANDS, *(each.name for each in state.opened.kb.attributes())] if state.opened else COMMANDS
        with state.naming(name):
            raise Error(f"There is no command or attribute named {name}. {did_you_mean(name, names)}".rstrip())
    if call:
        screen.say(f"{call.command.name} {call.command.usage}".rstrip(), "strong")
        for text in filter(None, [call.command.summary, call.command.details]):
            screen.say(text, lead="  ")
    if attribute:
        screen.say(f"{_signature(attribute)}: {attribute.type} {attribute.unit}".rstrip(), "strong")
        values = [] if attribute.type == "yes/no" else [*map(label, attribute.values), *attribute.terms]
        limits = "from {:g} to {:g}".format(*attribute.limits) if attribute.limits else ""
        for text in filter(None, [limits, ", ".join(values), attribute.ask, attribute.help]):
            screen.say(text, lead="  ")


def _signature(attribute: Attribute | TimeModel) -> str:
    return attribute.name + (f"({', '.join(attribute.arguments)})" if attribute.arguments else "")


def _overview(state: State) -> None:
    screen = state.screen
    screen.heading(_("Commands"))
    width = 25 if spoken().english else max(len(command.signature) for command in offered().values()) + 2
    for command in offered().values():
        screen.say(command.purpose, "", f"  {command.signature + '  ':{width}}", "accent")
    screen.heading(_("Answers"))
    screen.say(_(_ANSWERING), lead="  ")
    if state.question and state.question.help:
        screen.heading(_("This question"))
        screen.say(state.question.help, lead="  ")


def find(state: State, words: str) -> None:
    question = state.question
    if not question or not has_menu(question):
        raise Error(_("There is no list of choices to search."))
    if not (positions := containing(question, words)):
        raise Error(_("No choice has those words."))
    show_choices(state.screen, question, positions)
    state.searched = True
