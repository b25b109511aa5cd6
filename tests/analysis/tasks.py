"""Tasks that misbehave, in a module that a worker can import."""

import os
import re
import sys

from simdsl.analysis import worker


def spin():
    print(os.getpid(), file=sys.stderr, flush=True)
    while True:
        pass


def hold_the_interpreter():
    print(os.getpid(), file=sys.stderr, flush=True)
    re.match("(a+)+b", "a" * 100)


def offer_and_die(result):
    worker.offer(result)
    os._exit(1)
