"""From test coverage to the statements most likely at fault. The function, its bug and its tests are made up.

python examples/suspicious_lines.py
"""

import linecache
from collections import defaultdict
from trace import Trace

import simdsl as sd


def postage(weight, abroad):
    price = 3
    if weight > 2:
        price += weight - 2
    if abroad:
        price *= 2
        if weight > 10:
            price -= 15  # The bug: this is a surcharge.
    return price


TESTS = {
    (1, False): 3,
    (5, False): 6,
    (12, False): 13,
    (1, True): 6,
    (5, True): 12,
    (12, True): 41,
    (20, True): 57,
}

executed_by, failed = defaultdict(set), set()
for arguments, expected in TESTS.items():
    tracer = Trace(trace=False)
    if tracer.runfunc(postage, *arguments) != expected:
        failed.add(arguments)
    for _, line in tracer.results().counts:
        executed_by[line].add(arguments)

# x is the set of tests that execute a line, and y the set that fail. The universe counts those in neither.
ochiai = sd.measure("ef / sqrt((ef + nf)*(ef + ep))")
ranking = ochiai.pairwise(executed_by, [failed], universe=len(TESTS))[0].sort_values(ascending=False)
for line, score in ranking.items():
    print(f"{score:.2f}  line {line}: {linecache.getline(__file__, line).strip()}")
