"""Tasks that misbehave, in a module that a worker can import."""

import os
import re

from simdsl.analysis import worker


def spin():
    yield os.getpid()
    while True:
        pass


def hold_the_interpreter():
    yield os.getpid()
    re.match("(a+)+b", "a" * 100)


def offer_and_die(result):
    worker.offer(result)
    os._exit(1)
