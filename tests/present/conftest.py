import pandas as pd
import pytest
from matplotlib.figure import Figure

import simdsl as sd
from tests.cli.conftest import simdsl  # noqa: F401
from tests.present.marked_up import LABELS, NAME, NOTE


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="session")
def explanation(tmp_path_factory):
    """Of an asymmetric measure from a library whose texts hold markup."""
    library = tmp_path_factory.mktemp("library") / "ours.toml"
    library.write_text(f"[ours]\nformula = 'a/(a + sqrt(b*c) + b)'\nnote = '{NOTE}'\norigin = '<u>Us</u>'\n")
    return sd.measure("ours", library=library).explain(timeout=120)


@pytest.fixture(scope="session")
def comparison():
    """With markup in the rows' labels, a column's name, a formula and a measure's name."""
    rows = [[int(bit) for bit in f"{number:06b}"] for number in (7, 9, 21, 28, 33, 46, 55, 62)]
    data = pd.DataFrame(rows, index=LABELS, columns=["<s>one</s>", *"uvwxy"])
    measures = {
        "jaccard": "jaccard",
        NAME: "dice",
        "matching": "simple_matching",
        "part": 'on(simple_matching, "<s>one</s>", "u", "v")',
    }
    return sd.compare(measures, data, k=2, timeout=120)
