"""What a reader does on the page."""

import json
import re

NOTATION = re.compile(r"\bcf\b|\bM[BD]\b|[ (]\?[a-z]|\w\(\w|by rule|tell not|\b(?:rival|nogood|membership|posterior)")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_selector("body:not(.busy)")


def choose(page, *labels):
    for label in labels:
        page.get_by_label(label, exact=True).check()
    press(page, "Continue")


def enter(page, question, text):
    page.get_by_role("group", name=question).get_by_label(question).fill(text)
    press(page, "Continue")


def resume(page, consultation):
    page.wait_for_selector("#heading")
    data = consultation if isinstance(consultation, bytes) else json.dumps(consultation.to_dict()).encode()
    page.set_input_files("#file", {"name": "case.json", "mimeType": "application/json", "buffer": data})
