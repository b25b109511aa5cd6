"""The recipes of docs/architecture.md work, in a copy of the project."""

import shutil
import subprocess
import sys

from tests.test_docs import ROOT, blocks

PAGE = ROOT / "docs" / "architecture.md"

NEW_FUNCTION = """
import math, numpy as np, simdsl as sd
from simdsl.ir.functions import FUNCTIONS
from tests.ir.test_functions import false_columns

assert false_columns(FUNCTIONS["erfc"]) == []
m = sd.measure("erfc(dist)")
for engine in ("numpy", "native"):
    assert math.isclose(m.pairwise([[0, 0]], [[3, 4]], engine=engine)[0, 0], math.erfc(5))
exec(m.source(), module := {})
assert math.isclose(module["measure"]([0, 0], [3, 4]), math.erfc(5))
assert (m.kind, m.kind_is_guessed) == ("similarity", False)
assert sd.Index([[9, 9], [1, 1], [5, 5]]).search([[6, 6]], m, k=2)[0].indices.tolist() == [2, 0]
assert math.isclose(sd.measure("(1 - erfc(a))/a").from_counts(0, 1, 1), 2 / math.sqrt(math.pi))
assert sd.prove("erfc(dice) <= erfc(jaccard)", timeout=300)
assert not sd.prove("erfc(jaccard) <= erfc(dice)", timeout=300)
assert sd.equivalent(m, "dist", timeout=300).reversed
assert sd.measure("erfc(-a/b)").limit(a=0, b=0, timeout=300).exists is False
"""

# The stored answers stand, as erfc is in no entry. So the script derives only the new entry's.
NEW_MEASURE = """
import json, sys
sys.path.append("docs")
import make_atlas
from tests.laws.test_catalogue_laws import test_laws

assert sd.measure("lenient").from_counts(a=2, b=1, c=2) == 0.5
test_laws("lenient")
stored = json.loads(make_atlas.FILE.read_text("utf-8"))
make_atlas.fingerprint = lambda: stored["prover"]
make_atlas.main()
row = next(line for line in make_atlas.PAGE.read_text("utf-8").splitlines() if line.startswith("| `lenient`"))
assert "[0,&nbsp;1] | ✓ | ✓ | ✓ | ✓ |" in row, row
"""


def test_a_function_is_one_row_and_a_measure_one_table(tmp_path):
    for folder in ("simdsl", "grammar", "docs", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    [row] = (block for block in blocks(PAGE, "text") if block.startswith("define("))
    [table] = blocks(PAGE, "toml")
    for path, added in (("simdsl/ir/functions.py", row), ("simdsl/entries/overlap.toml", table)):
        with (tmp_path / path).open("a", encoding="utf-8") as file:
            file.write(f"\n{added}")
    (tmp_path / "recipes.py").write_text(NEW_FUNCTION + NEW_MEASURE, encoding="utf-8")
    result = subprocess.run([sys.executable, "recipes.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
