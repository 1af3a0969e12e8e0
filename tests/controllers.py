"""Small controller files for the importers' tests."""

import pytest

import educe
from educe.errors import LoadError
from educe.importers import convert

# At a = 2 and b = 7, a IS high has degree 0.2 and b IS high has 0.7. Rule 2 always has full strength,
# so y is s / (s + 1) for the strength s of rule 1.
FCL = """\
FUNCTION_BLOCK probe
VAR_INPUT
  a : REAL;
  b : REAL;
END_VAR
VAR_OUTPUT
  y : REAL;
END_VAR
FUZZIFY a
  TERM high := (0, 0) (10, 1);
  TERM always := (0, 1);
END_FUZZIFY
FUZZIFY b
  TERM high := (0, 0) (10, 1);
END_FUZZIFY
DEFUZZIFY y
  TERM off := 0;
  TERM on := 1;
  METHOD : COG;
END_DEFUZZIFY
RULEBLOCK main
  AND : MIN; ACCU : MAX;
  RULE 1 : IF a IS high THEN y IS on;
  RULE 2 : IF a IS always THEN y IS off;
END_RULEBLOCK
END_FUNCTION_BLOCK
"""

FIS = """\
[System]
Name='probe'
Type='mamdani'
Version=2.0
NumInputs=2
NumOutputs=1
NumRules=2
AndMethod='min'
OrMethod='max'
ImpMethod='min'
AggMethod='max'
DefuzzMethod='centroid'

[Input1]
Name='a'
Range=[0 10]
NumMFs=2
MF1='high':'trimf',[0 10 20]
MF2='always':'trapmf',[-99 -98 98 99]

[Input2]
Name='b'
Range=[0 10]
NumMFs=1
MF1='high':'linsmf',[0 10]

[Output1]
Name='y'
Range=[0 1]
NumMFs=2
MF1='off':'trimf',[0 0 0]
MF2='on':'trimf',[1 1 1]

[Rules]
1 0, 2 (1) : 1
2 0, 1 (1) : 1
"""


def converted(folder, text, changes=()):
    """The .kb text of a controller, after each change has replaced a piece of its text."""
    path = folder / ("probe.fis" if "[System]" in text else "probe.fcl")
    for old, new in dict(changes).items():
        assert old in text
        text = text.replace(old, new)
    path.write_bytes(text.encode())
    return convert(path)


def imported(folder, text, changes=()):
    return educe.loads(converted(folder, text, changes))


def first_strength(kb, **inputs):
    y = kb.consult({"a": 2, "b": 7, **inputs}).value("y")
    return y / (1 - y)


def refusal(folder, text, changes):
    """Each fault as `line:column: message`."""
    with pytest.raises(LoadError) as caught:
        converted(folder, text, changes)
    faults = caught.value.diagnostics
    assert all(fault.file.startswith(str(folder)) for fault in faults)
    return [f"{fault.line}:{fault.column}: {fault.message}" for fault in faults]
