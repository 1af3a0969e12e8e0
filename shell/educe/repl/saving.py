"""The commands that load, save and leave. None loses an answer or a file without saying so."""

from __future__ import annotations

import json
import os
import re
from datetime import date
from itertools import count
from pathlib import Path

import educe
from educe import Consultation, Error
from educe.api.knowledge_base import read_saved
from educe.console.report import show_examples
from educe.consultation.history import stale_notice
from educe.consultation.saving import is_saved
from educe.families.cases import view as cases
from educe.files import read_bytes, write_atomically
from educe.names import fold
from educe.reading.answers import unquoted
from educe.repl.state import State
from educe.translation import Plural, _, speaking, spoken

_TEST = re.compile(r"""(?:("[^"]*"|'[^']*')\s+(.+)|(.*?)\s*("[^"]*\.kb"|(?<!\S)[^\s"]+\.kb))""", re.IGNORECASE)


def file_named(text: str) -> Path:
    return Path(os.path.expanduser(unquoted(text.strip())))


def offer_examples(state: State) -> None:
    state.screen.heading("Examples")
    show_examples(state.screen, numbered=True)
    state.screen.gap()
    prefix = "load and " * bool(state.opened)
    state.screen.say(f"Type {prefix}an example's name or number, or the path of a knowledge base.", "faint")


def load(state: State, argument: str) -> None:
    if not argument:
        offer_examples(state)
        return
    names = list(educe.examples())
    menu = {str(number): name for number, name in enumerate(names, 1)}
    fitting = [name for name in names if name.startswith(argument.lower())]
    source = str(file_named(argument))
    if not os.path.isfile(source):
        source = menu.get(argument, fitting[0] if len(fitting) == 1 else source)
    begin(state, source)


def begin(state: State, source: str) -> None:
    kb = educe.load(source, language=state.chosen)
    offer_to_save(state)
    state.start(kb.consult())
    state.source, state.retained = source, False
    state.screen.heading(kb.title or source)
    if any(attribute.ask for attribute in kb.attributes()):
        with speaking(state.language):
            state.screen.say(_("Answer each question, or type unknown. Also: why, back, help, quit."), "faint")


def reload(state: State, _: str) -> None:
    old, unsaved, retained = state.consultation, state.unsaved, state.retained_now
    try:
        new = educe.load(state.source, language=state.chosen).restore(old.to_dict())
    except Error as error:
        state.screen.error(error)
        state.screen.say("The consultation goes on with the knowledge base as it was.")
        return
    before = old.snapshot()
    state.start(new, state.file)
    state.unsaved, state.retained_now = unsaved, retained
    state.screen.say(f"Reloaded {state.source}.")
    _show_dropped(state, new)
    state.show_changes(before)


def _show_dropped(state: State, consultation: Consultation) -> None:
    if consultation.dropped:
        state.screen.say(_("These answers no longer fit, and do not count:"), "warning")
    dropped = list(consultation.dropped)
    if dropped and not spoken().english:
        from educe.consultation.plainly import Plainly

        dropped = Plainly(consultation._case).dropped(len(dropped))
    for text in dropped:
        state.screen.say(text, lead="  - ")


def resume(state: State, argument: str) -> None:
    path = file_named(argument)
    form = _("{file} is not a saved consultation") if os.path.exists(path) else _("There is no file {file}.")
    with state.retelling(form.format(file=path)):
        saved = read_saved(path)
    consultation = state.consultation.kb.restore(saved, str(path))
    # The offer may write to this very file, which then no longer holds what was resumed.
    rewritten = offer_to_save(state) and state.file == path
    state.start(consultation, None if rewritten else path)
    state.unsaved = rewritten
    state.screen.say(
        Plural("Resumed {file}, with {count} fact.", "Resumed {file}, with {count} facts.").format(
            count=sum(1 for _fact in consultation._case.facts()), file=path
        )
    )
    _show_dropped(state, consultation)
    _offer_today(state)


def _offer_today(state: State) -> None:
    consultation = state.consultation
    if not (stale := stale_notice(consultation._case, date.today())):
        return
    state.screen.say(stale["text"], "warning")
    if not state.keyboard.interactive:
        state.screen.say(_("For today, type: change today {day}").format(day=stale["today"]), lead="  ")
    elif state.confirm(_("Use today's date?"), True):
        before = consultation.snapshot()
        consultation.renew_today()
        state.changed(before)


def retain(state: State, argument: str) -> None:
    consultation = state.consultation
    names = cases.names(consultation._case.rulebase)
    if not names:
        raise Error("This knowledge base has no past cases to add to.")
    name, outcome = names[0], argument
    if found := re.fullmatch(r'([^\s"]+)\s+(?:is\s+)?(.+)', argument, re.IGNORECASE):
        name, outcome = found.groups() if fold(found[1]) in map(fold, names) else (name, outcome)
    if not outcome or (names[1:] and outcome is argument):
        raise Error(f"Type: retain {'CASES is ' * bool(names[1:])}OUTCOME. The past cases are: {', '.join(names)}.")
    consultation._retained = state.retained_now
    added = consultation.retain(name, outcome.removeprefix('"').removesuffix('"'))
    state.retained = True
    state.screen.say(f"Retained as case {added} of {name}. It counts after reload or restart.")


def restart(state: State, _argument: str) -> None:
    kb = educe.load(state.source, language=state.chosen) if state.retained else state.consultation.kb
    offer_to_save(state)
    state.start(kb.consult())
    state.screen.say(_("Starting again."))


def quit_(state: State, _: str) -> None:
    offer_to_save(state)
    state.leaving = True


def offer_to_save(state: State) -> bool:
    """Says whether it saved. Ctrl-C cancels the command that led here."""
    if not (state.unsaved and state.keyboard.interactive and state.confirm(_("Save your answers first?"), True)):
        return False
    while state.unsaved:
        try:
            save(state, state.keyboard.read(_("File [{file}]: ").format(file=_default_file(state)), aside=True).strip())
        except Error as error:
            state.screen.error(error)
    return True


def _default_file(state: State) -> Path:
    stem = Path(state.source).stem
    names = (Path(f"{stem}-{number}.json" if number > 1 else f"{stem}.json") for number in count(1))
    return state.file or next(name for name in names if not os.path.lexists(name))


def save(state: State, argument: str) -> None:
    consultation = state.consultation
    path = file_named(argument) if argument else _default_file(state)
    if os.path.exists(path):
        if not _replaceable(path):
            raise Error(_("{file} exists, and is not a saved consultation. Choose another name.").format(file=path))
        another = path != state.file and os.path.getsize(path) and state.keyboard.interactive
        if another and not state.confirm(_("{file} holds another consultation. Replace it?").format(file=path), False):
            raise Error(_("Nothing was saved."))
    with state.retelling(_("{file} cannot be written. Choose another name or folder.").format(file=path)):
        consultation.save(path)
    state.file, state.unsaved = path, False
    state.screen.say(_("Saved. To go on with it later: resume {file}").format(file=path))


def _replaceable(path: Path) -> bool:
    try:
        return path.is_file() and (not path.stat().st_size or is_saved(read_saved(path)))
    except Error:
        return False


def save_test(state: State, argument: str) -> None:
    consultation, found = state.consultation, _TEST.fullmatch(argument)
    name, file = (found[1] or found[3], found[2] or found[4]) if found else (argument, "")
    taken = consultation.kb.tests()
    path = file_named(file) if file else None
    old = _tests_file(consultation, path) if path else ""
    names = (f"consultation {number}" for number in count(1))
    name = unquoted(name) or next(each for each in names if each not in taken and f'"{each}"' not in old)
    block = consultation.as_test(name)
    if path is None:
        state.screen.verbatim(block)
        return
    addition = "\n" * (1 if old.endswith("\n") else 2) + block
    text = old + (addition.replace("\n", "\r\n") if "\r\n" in old else addition)
    try:
        educe.loads(text, name=str(path), folder=path.parent)
    except Error as error:
        state.screen.error(error)
        raise Error(f"{path} would not load with the test in it, so it is left as it was.") from None
    write_atomically(path, text.encode())
    state.screen.say(f"Added the test '{name}' to {path}. To run it: educe test {path}")


def _tests_file(consultation: Consultation, path: Path) -> str:
    """The text that a test is added to. It encodes back to the file's own bytes."""
    if os.path.exists(path) and (data := read_bytes(path)):
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise Error(f"{path} is not in UTF-8. Type save test with no file, and paste it in.") from None
    source = consultation.kb.path
    assert source
    try:
        included = Path(os.path.relpath(source.resolve(), path.resolve().parent))
    except ValueError:  # on another drive
        included = source
    return f"include {json.dumps(included.as_posix(), ensure_ascii=False)}\n"
