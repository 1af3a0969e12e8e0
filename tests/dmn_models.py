"""Writes small DMN models for the tests."""

from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import educe
from educe.importers import convert

DMN_1_5 = "https://www.omg.org/spec/DMN/20230324/MODEL/"


def text(tag, feel, more=""):
    return f"<{tag}{more}><text>{escape(feel)}</text></{tag}>"


def literal(feel):
    return feel if feel.startswith("<") else text("literalExpression", feel)


def variable(name, kind=""):
    return f"<variable name={quoteattr(name)} typeRef={quoteattr(kind)}/>"


def given(name, kind=""):
    return f"<inputData name={quoteattr(name)}>{variable(name, kind)}</inputData>\n"


def decision(name, logic, kind="", needs=()):
    required = "".join(
        f'<informationRequirement><requiredDecision href="#{n}"/></informationRequirement>' for n in needs
    )
    body = f"{variable(name, kind)}{required}{literal(logic) if logic else ''}"
    return f"<decision name={quoteattr(name)} id={quoteattr(name)}>{body}</decision>\n"


def knowledge(name, parameters, logic, more=""):
    formal = "".join(f"<formalParameter name={quoteattr(each)}/>" for each in parameters)
    body = f"<encapsulatedLogic{more}>{formal}{literal(logic)}</encapsulatedLogic>"
    return f"<businessKnowledgeModel name={quoteattr(name)}>{body}</businessKnowledgeModel>\n"


def context(entries, result=""):
    named = [variable(name) + literal(logic) for name, logic in entries.items()] + [literal(result)] * bool(result)
    return f"<context>{''.join(f'<contextEntry>{each}</contextEntry>' for each in named)}</context>"


def item(name, kind="", allowed="", parts="", tag="itemDefinition", more=""):
    inside = f"<typeRef>{kind}</typeRef>" * bool(kind) + text("allowedValues", allowed) * bool(allowed) + parts
    return f"<{tag} name={quoteattr(name)}{more}>{inside}</{tag}>"


def output(name="", values="", default=""):
    inside = text("outputValues", values) * bool(values) + text("defaultOutputEntry", default) * bool(default)
    return f"<output name={quoteattr(name)}>{inside}</output>"


def table(policy, inputs, rows, outputs=("<output/>",)):
    """Each row is its cells and then its results."""
    policy, _, aggregation = policy.partition(":")
    heads = "".join(
        each if each.startswith("<") else f"<input>{text('inputExpression', each)}</input>" for each in inputs
    )
    tags = ["inputEntry"] * len(inputs) + ["outputEntry"] * len(outputs)
    rules = "".join(f"<rule>{''.join(map(text, tags, row))}</rule>" for row in rows)
    more = f' aggregation="{aggregation}"' * bool(aggregation)
    return f'<decisionTable hitPolicy="{policy}"{more}>{heads}{"".join(outputs)}{rules}</decisionTable>'


def model(*parts, namespace=DMN_1_5):
    root = f'<definitions xmlns="{namespace}" name="m">\n{"".join(parts)}</definitions>'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'


def converted(folder, xml, cases=""):
    (path := Path(folder, "model.dmn")).write_text(xml, "utf-8")
    (tests := Path(folder, "cases.xml")).write_text(cases, "utf-8")
    return convert(path, tests if cases else None)


def imported(folder, *parts):
    return educe.loads(converted(folder, model(*parts)))


def answer(kb, facts, name):
    """With None for null, and False for no."""
    return kb.consult({key: value for key, value in facts.items() if value is not None}).value(name)
