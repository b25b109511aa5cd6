"""Seeded fuzzing: a valid file reads back exactly, and a damaged one reads or raises DataError."""

import csv
import io
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from simdsl.data.formats import delimited
from simdsl.data.reading import read
from simdsl.errors import DataError

PIECES = [
    *"\n\r\t,; \"#-.0159e\0\xa0é|:{}%@+\\'",
    "",
    "NA",
    "yes",
    "1e999",
    "9" * 30,
    '""',
    "\n\n",
    "#num_bits=",
    "\ufeff",
    "²",
]
TEXTS = {
    "csv": 'Title\nname,p,q,kind\n"a, b",1.5,yes,oak\nc,2,no,ash\nd,,no,oak\n',
    "tsv": "1;2,5;3\n4;5;6,25\n7;8;9\n",
    "fps": "#FPS1\n#num_bits=12\n0100\ta b\n000a\tc\n",
    "basket": 'tea,"milk, whole"\njam\n1,2,3\n',
    "mtx": "%%MatrixMarket matrix coordinate real general\n% note\n3 3 2\n1 1 1.5\n3 2 -2e3\n",
    "fimi": "1 2 3\n2 4\n1 4 5 \n",
    "counts": 'T1\ttea:2,"milk, whole:0.5"\nT2: jam:1, tea:1e2\nT3\n',
    "libsvm": "# note\n+1 1:0.5 3:2 # a\n-1 qid:2 2:1e3\n1,2 4:1\n",
    "arff": "@relation r\n@attribute 'p q' real\n@attribute k {'a b',c}\n@data\n1.5,'a b' % note\n?,c\n2,c\n",
    "sparse arff": "@relation r\n@attribute p real\n@attribute k {0,1}\n@data\n{0 1.5, 1 1}\n{0 ?}\n2,0\n",
    "mothur": "label\tGroup\tnumOtus\tA\tB\n0.03\tx\t2\t1\t0\n0.03\ty\t2\t4\t2\n",
    "long": "site,sp,n\na,x,1\na,y,2\nb,x,0\nb,z,\n",
}
ROUNDS = 400


def survives(content, **options):
    try:
        data = read(io.BytesIO(content), **options)
    except DataError as error:
        assert len(str(error)) < 1000
        return False
    assert data.width and (data.labels is None or len(data.labels) == len(data))
    return True


@pytest.mark.parametrize("kind", TEXTS)
def test_damaged_text(kind):
    rng, outcomes = random.Random(kind), set()
    for _ in range(ROUNDS):
        text = TEXTS[kind]
        for _ in range(rng.randint(1, 4)):
            start = rng.randint(0, len(text))
            text = text[:start] + rng.choice(PIECES) + text[start + rng.choice([0, 0, 1, 2, 9]) :]
        options = rng.choice([{}, {}, {"header": False}, {"header": True}, {"labels": 0}, {"separator": " "}])
        if kind == "long":
            options = rng.choice([{}, {"long": (0, 1)}, {"long": ("site", "sp", "n"), "repeats": "sum"}])
        elif rng.random() < 0.8:
            options["format"] = kind.split()[-1]
        outcomes.add(survives(text.encode(), **options))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "save", [np.save, lambda stream, values: sparse.save_npz(stream, sparse.csr_array(values))]
)
def test_damaged_arrays(save):
    save(stream := io.BytesIO(), np.eye(3))
    rng, outcomes = random.Random(0), set()
    for _ in range(ROUNDS):
        content = bytearray(stream.getvalue())
        content[rng.randrange(6, len(content))] = rng.choice([rng.randrange(256), *b"09-(,'"])
        outcomes.add(survives(bytes(content)))
    assert outcomes == {True, False}


def test_whole_blocks_read_as_single_rows_do(monkeypatch):
    def outcome(text, block):
        monkeypatch.setattr(delimited, "_BLOCK", block)
        monkeypatch.setattr(delimited, "_PART_BYTES", 30 * block)
        monkeypatch.setattr(delimited, "_PART_BYTES_A_COLUMN", 1)
        try:
            data = read(io.BytesIO(text.encode()))
        except DataError as error:
            return str(error)
        return data.labels, data.categories, data.lines.tolist(), data.values.tobytes()

    rng = random.Random(0)
    for _ in range(ROUNDS):
        text = "Title\rname,p,q\r\n" + 'a,1,2\n"b",3.5,4\r\n' * 4
        for _ in range(rng.randint(0, 2)):
            start = rng.randint(16, len(text))
            text = text[:start] + rng.choice([*PIECES, ",,\n", ' "', '"\n"', '","']) + text[start:]
        assert outcome(text, rng.choice([1, 12])) == outcome(text, 1000), text


def test_random_tables_read_back():
    rng = random.Random(0)
    for _ in range(ROUNDS):
        separator, decimal = rng.choice([",.", ";.", ";,", "\t.", "\t,"])
        width = rng.randint(1, 5)
        labels = [
            "k" + "".join(rng.choices('ab1 ,;"\t\né', k=rng.randint(0, 4))) + "z"
            for _ in range(rng.randint(1, 8))
        ]
        values = [[rng.choice([0, 1, -7, 0.25, rng.random(), np.nan]) for _ in range(width)] for _ in labels]
        lines = [["name", *(f"c{j}" for j in range(width))]]
        for label, row in zip(labels, values, strict=True):
            lines.append([label, *(repr(value).replace(".", decimal).replace("nan", "") for value in row)])
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        stream = io.StringIO()
        csv.writer(
            stream, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])
        ).writerows(lines)
        data = read(
            io.BytesIO(stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
        )
        assert (data.labels, data.columns) == (tuple(labels), tuple(lines[0][1:])), stream.getvalue()
        assert_array_equal(data.values, values)


def test_random_sparse_rows_read_back():
    rng = np.random.default_rng(0)
    for _ in range(50):
        values = rng.normal(size=rng.integers(1, 6, 2)) * 10.0 ** rng.integers(-20, 20)
        values[1:][rng.random(values[1:].shape) < 0.5] = 0
        entries = [[(j, value) for j, value in enumerate(row) if value] for row in values.tolist()]
        head = (
            "@relation r\n"
            + "".join(f"@attribute 'c {j}' real\n" for j in range(values.shape[1]))
            + "@data\n"
        )
        texts = {
            "libsvm": ["1 " + " ".join(f"{j + 1}:{value!r}" for j, value in row) for row in entries],
            "arff": [head, *("{" + ", ".join(f"{j} {value!r}" for j, value in row) + "}" for row in entries)],
        }
        for kind, lines in texts.items():
            content = rng.choice(["\n", "\r\n", "\r"]).join(lines).encode(rng.choice(["utf-8-sig", "utf-16"]))
            assert_array_equal(read(io.BytesIO(content), format=kind).to_dense(), values)
