"""Runs the benchmarks, and prints a Markdown table: python benchmarks/run.py [--seed N] [NAME...]"""

import argparse
import importlib
import os
import tempfile

from harness import Row

BENCHMARKS = {
    "consultation": "rules",
    "batches": "batches",
    "households": "households",
    "advisers": "advisers",
    "adviser_batch": "advisers",
    "tables": "tables",
    "closure": "relations",
    "updates": "relations",
    "defaults": "relations",
    "roll_ups": "roll_ups",
    "manners": "manners",
    "loading": "rules",
    "mamdani": "fuzzy",
    "posteriors": "networks",
    "network_batch": "networks",
    "hmm": "time_series",
    "hmm_kb": "time_series",
    "kalman": "time_series",
    "kalman_kb": "time_series",
    "covers": "covers",
    "past_cases": "past_cases",
    "startup": "startup",
    "memory": "relations",
    "batch_files": "batches",
    "instances": "interviews",
    "pauses": "interviews",
    "best_first": "identification",
    "web": "web",
    "how_to": "keeping",
    "diff": "keeping",
    "fit": "keeping",
    "growth": "growth",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    print("| Work | educe | Peer | Its time | Ratio | Target | |\n| --- | --- | --- | --- | --- | --- | --- |")
    notes = []
    with tempfile.TemporaryDirectory() as os.environ["EDUCE_CACHE"]:
        # Commands run from compiled bytecode, as they do once pip has installed them.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": os.environ["EDUCE_CACHE"]}
        for name in options.names or BENCHMARKS:
            for result in getattr(importlib.import_module(BENCHMARKS[name]), name)(options.seed):
                if isinstance(result, Row):
                    print(result, flush=True)
                else:
                    notes.append(f"\n{result}" if result.startswith("|") else f"- {result}")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
