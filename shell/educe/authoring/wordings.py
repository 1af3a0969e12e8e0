"""A knowledge base's own texts, for a translator, and the language that it speaks with their catalogues."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from babel.messages.catalog import Message

from educe.errors import Diagnostic, Error, LoadError
from educe.families.networks import view as networks
from educe.families.plotting import about
from educe.families.temporal import view as timelines
from educe.language.ir import rulebase as ir
from educe.language.ir.templates import pieces
from educe.language.ir.values import spell
from educe.language.ir.walking import lookup_of, reads_in
from educe.language.sources import MAX_ERRORS
from educe.names import listed, typed_form
from educe.translation import ENGLISH, Language
from educe.translation.catalogues import (
    OWN,
    SHIPPED,
    Catalogue,
    forms,
    key_of,
    sentence_faults,
    shipped,
    source,
    wrong_holes,
)
from educe.translation.locales import Locale, lineage, standard_tag


class Text(NamedTuple):
    text: str
    pos: int
    note: str  # what it is, for the translator
    template: bool = False  # its {...} are holes


def texts(rulebase: ir.RuleBase) -> Iterator[Text]:
    """All that a person being advised may read. Where the author gave a thing no words, its name stands for them."""
    found = [Text(rulebase.title, 0, "the title"), *_of_models(rulebase), *_arguments(rulebase)]
    found += (Text(never.text, never.rule.pos, "why an answer is refused", True) for never in rulebase.nevers)
    found += (Text(each.text, each.pos, f"the endorsement {each.name}") for each in rulebase.endorsements.values())
    rules = [action.rule for action in rulebase.actions]
    for attribute in rulebase.attributes[1:]:
        found += _of_attribute(attribute, rulebase)
        rules += (clause.rule for clause in attribute.clauses)
        rules += (row.rule for lookup in filter(None, map(lookup_of, attribute.clauses)) for row in lookup.table.rows)
    for rule in dict.fromkeys(rules):
        found += (Text(text, rule.pos, f"the reason for {rule.name}") for text in (rule.description, rule.source))
    for action in rulebase.actions:
        found += (Text(each.written, action.rule.pos, "a message", True) for each in action.operations)
    return iter(sorted((each for each in found if each.text.strip()), key=lambda each: each.pos))


def _of_attribute(a: ir.Attribute, rulebase: ir.RuleBase) -> Iterator[Text]:
    if a.role == ir.ADVICE:
        yield Text(a.written, a.pos, "advice", True)
    if a.hidden:
        return
    meaning = "a whole clause, which says that it holds" if a.kind == ir.YES_NO else "a noun phrase, as a subject"
    for text, note in ((a.ask_any, "a question"), (a.ask, "a question"), (a.help, "help"), (a.means, meaning)):
        yield Text(text, a.pos, f"{a.name}: {note}", True)
    yield Text((a.item or a).unit, a.pos, f"{a.name}: its unit")
    named = [a.name] * (a.role == ir.ENTITY or not a.means or bool(a.terms or a.item))
    for name in (*named, *(label.lstrip("?") for label in a.labels)):
        yield Text(name, a.pos, "a name, with no article")
    concluded = (clause.value.value for clause in a.clauses if type(clause.value) is ir.Constant)
    for value in (*(a.item or a).values, *a.terms, *(() if a.ask else concluded)):
        if value in a.wordings or isinstance(value, str) and value not in ("yes", "no"):
            yield Text(_label(a, value, rulebase), a.pos, f"{a.name}: one of its values")


def _label(attribute: ir.Attribute, value: ir.Value, rulebase: ir.RuleBase) -> str:
    return attribute.wordings.get(value) or spell(value, rulebase.spellings)


def _arguments(rulebase: ir.RuleBase) -> Iterator[Text]:
    """The things that the base itself names. The rows of a file are data, and stay as they are."""
    keys = [(fact.slot, ir.unpack(fact.key)) for fact in rulebase.facts if fact.slot not in rulebase.loaded]
    clauses = [clause for attribute in rulebase.attributes for clause in attribute.clauses]
    for each in (*rulebase.goals, *clauses, *reads_in(clause.premise for clause in clauses)):
        keys.append((each.slot, tuple(part.value for part in each.arguments if type(part) is ir.Constant)))
    for slot, names in dict.fromkeys(keys):
        attribute = rulebase.attributes[slot]
        for name in (name for name in names if type(name) is str and name not in ("yes", "no")):
            yield Text(spell(name, rulebase.spellings), attribute.pos, f"{attribute.name}: what it is about")


def _of_models(rulebase: ir.RuleBase) -> Iterator[Text]:
    names = {
        each.name: [text for node in each.network.nodes for text in (node.name, node.label, *node.states)]
        for each in networks.sources(rulebase)
    }
    for each in timelines.models(rulebase):
        names[each.name] = [*each.nodes, *(state for states in each.states.values() for state in states)]
    for model in map(rulebase.attributes.__getitem__, rulebase.models.values()):
        if model.name in names:
            own = (text for text in (model.name, about(model), *names[model.name]) if text not in ("yes", "no"))
            yield from (Text(text, model.pos, f"of the model {model.name}") for text in own)


# Reading


def language_of(rulebase: ir.RuleBase, path: Path | None, wanted: str | None) -> Language:
    """With no language `wanted`, the one that the base names.

    Each of its files may have catalogues beside it. The first file's win over those of what it includes, and a
    region's over its language's.
    """
    try:
        locale = Locale(standard_tag(rulebase.language if wanted is None else wanted))
    except Error as error:
        if wanted is None:
            raise LoadError([rulebase.sources.diagnostic(rulebase.language_pos, str(error))]) from None
        raise
    files = [*map(Path, rulebase.sources.names[1:]), *filter(None, [path])]
    beside = (file.with_name(f"{file.stem}.{name}.po") for name in lineage(locale.tag) for file in files)
    catalogues = [Catalogue(each, _babel(locale.tag)).read() for each in beside if os.path.lexists(each)]
    if catalogues:
        _learn(locale, catalogues, rulebase)
    if not (locale.english or locale.sentences or catalogues):
        name = f"{path.stem if path else 'KB'}.{locale.tag}.po"
        raise Error(
            f"educe has no words of its own in {locale.data.english_name}, only in {listed(['en', *shipped()], 'and')}."
            f" To add them, translate what this writes: educe wordings {path or 'KB'} -o {name}"
        )
    return locale if catalogues or locale.tag != "en" else ENGLISH


def _babel(tag: str) -> str:
    return tag.replace("-", "_")


def _learn(locale: Locale, catalogues: Iterable[Catalogue], rulebase: ir.RuleBase) -> None:
    templates = {key_of(each.text) for each in texts(rulebase) if each.template}
    faults: list[Diagnostic] = []
    entries: dict[str, tuple[Catalogue, Message]] = {}
    for catalogue in catalogues:
        faults += sentence_faults(catalogue, OWN)
        locale.learn(catalogue, OWN)
        for each in catalogue.translated(None):
            key, text = key_of(source(each)), forms(each)[0].strip()
            locale.texts[key], entries[key] = text, (catalogue, each)
            if key in templates and (problem := _wrong_holes(key, text)):
                faults.append(catalogue.fault(each.lineno, problem, "Keep each {...} just as it is. A brace is {{."))
    for attribute, label in _confusable(locale, rulebase):
        catalogue, each = entries[key_of(label)]
        message = f"its translation stands for another value of {attribute.name} too"
        faults.append(catalogue.fault(each.lineno, message, "Reword one."))
    if faults:
        raise LoadError(sorted(set(faults), key=lambda fault: (fault.file, fault.line))[:MAX_ERRORS])


def _wrong_holes(text: str, translation: str) -> str:
    wanted, found = (list(map(key_of, pieces(each)[1::2])) for each in (text, translation))
    return wrong_holes(wanted, found)


def _confusable(locale: Locale, rulebase: ir.RuleBase) -> Iterator[tuple[ir.Attribute, str]]:
    """A choice may be typed by its translation or by its name, so neither may be taken for another choice."""
    for attribute in rulebase.attributes:
        labels = {value: _label(attribute, value, rulebase) for value in (attribute.item or attribute).values}
        typed = {value: typed_form(locale.text(label)) for value, label in labels.items()}
        uses = Counter(form for value in labels for form in {typed[value], typed_form(str(value))})
        yield from ((attribute, text) for v, text in labels.items() if uses[typed[v]] > 1 and locale.text(text) != text)


# Writing


def catalogue_for(rulebase: ir.RuleBase, path: Path) -> Catalogue:
    """The base's texts, with the translations that the file has already. Its name gives its language: KB.de.po."""
    try:
        tag = standard_tag(Path(path.stem).suffix[1:] or path.stem)
    except Error:
        tag = ""
    catalogue = Catalogue(path, _babel(tag) or None)
    catalogue.header_comment = f"# The texts of {Path(rulebase.sources.names[0]).name}. Keep each {{...}} as it is."
    if os.path.exists(path):
        catalogue.read()
    own = {source(each) for each in catalogue if each.context == OWN}
    lacking = tag and not {"en", *shipped()}.intersection(lineage(tag))
    sentences = Catalogue(SHIPPED / f"{shipped()[0]}.po").read() if lacking or own else ()
    wanted = (each.id for each in sentences if each.id and (lacking or source(each) in own))
    blanks = (Message(id, "" if isinstance(id, str) else ("",) * catalogue.num_plurals, context=OWN) for id in wanted)
    catalogue.keep_only([*_entries(rulebase), *blanks])
    return catalogue


def _entries(rulebase: ir.RuleBase) -> Iterable[Message]:
    entries: dict[str, Message] = {}
    for text, pos, note, _ in texts(rulebase):
        if (key := key_of(text)) not in entries:
            file, _, line = rulebase.sources.place(pos).rpartition(":")
            entries[key] = Message(text, "", [(key_of(file), int(line))], auto_comments=[key_of(note)])
    return entries.values()
