"""Models of time that these tests share."""

import educe

MODELS = {
    "hmm": """hmm m:
  start rain 0.5, dry 0.5
  move rain -> rain 0.7, dry 0.3
  move dry -> rain 0.3, dry 0.7
  emit rain -> yes 0.9, no 0.1
  emit dry -> yes 0.2, no 0.8
  observe u
""",
    "gaussian": """hmm m:
  start low 0.5, high 0.5
  move low -> low 0.9, high 0.1
  move high -> low 0.2, high 0.8
  emit low -> gaussian(0, 1), gaussian(5, 2)
  emit high -> gaussian(3, 1), gaussian(6, 2)
  observe a, b
""",
    "chain": """chain m:
  start a 1
  move a -> a 0.5, b 0.5
  move b -> z 1
  move z -> a 1
  observe s
""",
    "kalman": """kalman m:
  state x, v
  start [0, 0] noise [[100, 0], [0, 25]]
  move [[1, 1], [0, 0.9]] noise [[0.1, 0], [0, 0.01]]
  emit [[1, 0], [1, 1]] noise [[4, 0], [0, 9]]
  observe a, b
""",
    "dynamic": """dynamic m:
  first rain: yes 0.5, no 0.5
  node rain given previous(rain):
    yes -> yes 0.7, no 0.3
    no -> yes 0.3, no 0.7
  node u given rain:
    yes -> yes 0.9, no 0.1
    no -> yes 0.2, no 0.8
  observe u
""",
    "words": """words m:
  word two prior 0.6:
    start t 1
    move t -> uw 1
    move uw -> uw 0.5
    end uw
  word tea:
    start t 1
    move t -> iy 1
    emit iy -> iy 0.9, uw 0.1
    end iy
  observe phones
""",
}


def consult(kind, more="", /, **facts):
    """Starts a consultation of one of the models, with more text after it."""
    return educe.loads(MODELS[kind] + more).consult(facts)
