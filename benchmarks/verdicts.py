"""How often a study's primary verdict is wrong, and how often it finds a gain of 2 F1.

Each simulated study has a plain model, a model and its control.
Run it as ``python -m benchmarks.verdicts``.
"""

import argparse

import numpy as np

from syntaxre.study.analysis.statistics import Scores, findings
from tests.study.simulation import WORLDS, studies, with_gain

GAIN = 2.0

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--studies", type=int, default=10_000)
parser.add_argument("--seed", type=int, default=2027)
args = parser.parse_args()


def judged(lead: Scores) -> tuple[str, float]:
    [found] = findings([lead], 1)
    return found.interval.verdict, found.detectable


print("| Study | Wrong verdicts | 2 F1 found | Detectable effect | That found |")
print("|---" * 5 + "|")
for name, world in WORLDS.items():
    wrong, found, sizes = [], [], []
    for _, lead in studies(args.studies, args.seed, **world):
        verdict, size = judged(lead)
        wrong.append(verdict != "no detectable difference")
        sizes.append(size)
        found.append(judged(with_gain(lead, GAIN))[0] == "helps")
    size = np.mean(sizes)
    again = studies(args.studies // 4, args.seed + 1, **world)
    met = [judged(with_gain(lead, size))[0] == "helps" for _, lead in again]
    figures = f"{np.mean(wrong):.1%} | {np.mean(found):.1%} | {size:.1f} | {np.mean(met):.0%}"
    print(f"| {name} | {figures} |", flush=True)
