"""How often a study's primary verdict is wrong, and how often it finds a gain of 2 F1.

Each simulated study has a plain model, a model and its control. To judge the same studies by an
earlier release's test too, pass the ``syntaxre/study/analysis/statistics.py`` of that release.
Run it as ``python -m benchmarks.verdicts``.
"""

import argparse
import runpy

import numpy as np

from syntaxre.study.analysis.statistics import Scores, findings
from tests.study.simulation import WORLDS, studies, with_gain

GAIN = 2.0

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("earlier", nargs="?")
parser.add_argument("--studies", type=int, default=10_000)
parser.add_argument("--seed", type=int, default=2027)
args = parser.parse_args()


def today(arms: list[Scores], lead: Scores) -> tuple[str, float]:
    [found] = findings([lead], 1)
    return found.interval.verdict, found.detectable


def earlier(arms: list[Scores], lead: Scores) -> tuple[str, float]:
    found = earlier_interval(lead, 3, np.array([arm.whole for arm in arms]))
    return found.verdict, found.detectable


tests = [today]
if args.earlier:
    earlier_interval = runpy.run_path(args.earlier)["interval"]
    tests.append(earlier)

print("| Study | Test | Wrong verdicts | 2 F1 found | Detectable effect | That found |")
print("|---" * 6 + "|")
for name, world in WORLDS.items():
    for test in tests:
        wrong, found, sizes = [], [], []
        for arms, lead in studies(args.studies, args.seed, **world):
            verdict, size = test(arms, lead)
            wrong.append(verdict != "no detectable difference")
            sizes.append(size)
            found.append(test(arms, with_gain(lead, GAIN))[0] == "helps")
        size = np.mean(sizes)
        again = studies(args.studies // 4, args.seed + 1, **world)
        met = [test(arms, with_gain(lead, size))[0] == "helps" for arms, lead in again]
        figures = f"{np.mean(wrong):.1%} | {np.mean(found):.1%} | {size:.1f} | {np.mean(met):.0%}"
        print(f"| {name} | {test.__name__} | {figures} |", flush=True)
