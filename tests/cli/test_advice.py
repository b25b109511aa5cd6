"""Each message about a file gives advice that leads to the right table, in at most two steps."""

import io
import shlex
import sys
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import simdsl as sd
from simdsl.cli.file_options import Reading

PONDS = "pond,newt,toad,frog\nMere,4,0,9\nTarn,1,6,2\nLoch,0,3,3\nPool,7,1,0\nDub,2,2,8\n"
NAMES, ANIMALS = ("Mere", "Tarn", "Loch", "Pool", "Dub"), ("newt", "toad", "frog")
COUNTS = [[4, 0, 9], [1, 6, 2], [0, 3, 3], [7, 1, 0], [2, 2, 8]]
SUMS = [13, 9, 6, 8, 12]
BAGS = [
    ["figs", "rice", "salt"],
    ["figs", "rice"],
    ["oil", "salt"],
    ["oil", "rice", "figs"],
    ["salt"],
    ["oil", "figs"],
]
HELD = [[item in bag for item in ("figs", "oil", "rice", "salt")] for bag in BAGS]
RECORDS = "".join(
    f"{name},{animal},{count}\n"
    for name, row in zip(NAMES, COUNTS, strict=True)
    for animal, count in zip(ANIMALS, row, strict=True)
    if count
)
BY_NAME = np.array(COUNTS)[:, [2, 0, 1]]


class Table(NamedTuple):
    values: object
    labels: object = NAMES


def beside(name, cells, place=4, text=PONDS):
    rows = [line.split(",") for line in text.splitlines()]
    return "".join(
        ",".join([*row[:place], str(cell), *row[place:]]) + "\n"
        for row, cell in zip(rows, [name, *cells], strict=True)
    )


def bags(spell):
    return "".join(spell(i, bag) + "\n" for i, bag in enumerate(BAGS))


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for i, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{i}")
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def parquet(text):
    return saved(pd.read_csv(io.StringIO(text)).to_parquet)


CLEAN, SETS = Table(COUNTS), Table(HELD, None)
UNNAMED = "".join(line.partition(",")[2] + "\n" for line in PONDS.splitlines())
NUMBERED = beside("transect", range(1, 6), 0, UNNAMED)
EMBEDDED = saved(pd.DataFrame({"id": NAMES, "year": [1, 0, 1, 1, 0], "vector": COUNTS}).to_parquet)
SHARED = "label\tGroup\tnumOtus\tA\tB\tC\n0.01\tx\t3\t1\t0\t2\n0.01\ty\t3\t0\t5\t1\n"
SHARED += "0.03\tx\t2\t1\t2\n0.03\ty\t2\t5\t1\n"
NUMBERED_RECORDS = "1,1,3\n1,2,5\n2,1,4\n2,3,1\n3,2,2\n3,3,7\n"
LONG = pd.read_csv(io.StringIO("site,animal,n\n" + RECORDS))
NOTED = LONG.assign(year=2020, depth=LONG.site.str.len() / 2, tail=LONG.animal == "newt", by="me")[
    ["site", "year", "depth", "animal", "tail", "n", "by"]
]
ARFF = "@relation r\n@attribute p real\n@attribute q real\n@data\n1,2\n3,5\n"

# The file's extension and content, the advice of each step, and the table that it leads to.
CASES = [
    ("csv", beside("all", SUMS), ["--drop all"], CLEAN),
    ("csv", beside("n", SUMS), ["--keep n"], Table(np.c_[COUNTS, SUMS])),
    ("csv", beside("", SUMS), ["--drop 4"], CLEAN),
    ("csv", beside("in all", SUMS, 1), ['--drop "in all"'], CLEAN),
    ("csv", beside("n (1/m²)", SUMS, 2), ["--drop 2"], CLEAN),
    (
        "csv",
        beside("", SUMS).replace("newt,toad,frog", "4,9,2").replace("pond", "site"),
        ["--drop @4"],
        CLEAN,
    ),
    ("csv", beside("m", [4.3, 3, 2, 2.7, 4], 5, beside("n", SUMS)), ["--drop n,m"], CLEAN),
    ("csv", PONDS + ",14,12,22\n", ["--skip-lines 7"], CLEAN),
    ("csv", PONDS + "Sea,14,12,22\n", ["--keep-lines 7"], Table([*COUNTS, [14, 12, 22]], (*NAMES, "Sea"))),
    ("csv", PONDS.replace("\n", "\nØ,2.8,2.4,4.4\n", 1), ["--skip-lines 2"], CLEAN),
    ("csv", beside("n", SUMS) + ",14,12,22,48\n", ["--drop n --skip-lines 7"], CLEAN),
    (
        "csv",
        beside("n", SUMS, 4, NUMBERED) + ",14,12,22,48\n",
        ["--labels transect --drop n --skip-lines 7"],
        Table(COUNTS, tuple("12345")),
    ),
    ("csv", NUMBERED, ["--drop transect"], Table(COUNTS, None)),
    ("csv", beside("numOtus", [3] * 5, 1), ["--drop numOtus"], CLEAN),
    ("csv", NUMBERED, ["--no-labels"], Table(np.c_[1:6, COUNTS], None)),
    ("csv", beside("KEY2", range(501, 506), 3), ["--drop KEY2"], CLEAN),
    ("csv", beside("KEY2", range(501, 506)), ["--keep KEY2"], Table(np.c_[COUNTS, 501:506])),
    ("csv", beside("X", [2, 3, 7, 11, 12], 1).replace("pond", '""'), ["--drop X"], CLEAN),
    ("csv", PONDS.replace("newt,toad,frog", "61,48,75"), ["--header"], CLEAN),
    (
        "csv",
        PONDS.replace("newt,toad,frog", "61,48,75"),
        ["--no-header"],
        Table([[61, 48, 75], *COUNTS], ("pond", *NAMES)),
    ),
    ("csv", beside("99", SUMS).replace("newt,toad,frog", "61,48,75"), ["--header", "--drop 99"], CLEAN),
    ("csv", "Ponds\n12,40,7,maybe\n30,60,1,no\n", ["--header"], Table([[30, 60, 1, 0]], None)),
    ("csv", "newt,toad\n", ["--no-header"], Table([[0]], ("newt",))),
    ("csv", "k;p\na;1,200\nb;7\n", ["--decimal ."], Table([[1200], [7]], ("a", "b"))),
    ("csv", "k;p\na;1,200\nb;7\n", ["--decimal ,"], Table([[1.2], [7]], ("a", "b"))),
    ("csv", PONDS.replace("\n", "\n,n,n,egg\n", 1), ["--skip-lines 2"], CLEAN),
    ("csv", beside("depth", [1, 2, "deep", 2, 1]), ["--drop depth"], CLEAN),
    ("csv", beside("depth", [1, 2, "2b", 2, 1]), ["--text depth"], Table(np.c_[COUNTS, [0, 1, 2, 1, 0]])),
    ("csv", beside("depth", ["1 m", "2 m", "2 m", "1 m", "1 m"]), ["--drop depth"], CLEAN),
    (
        "csv",
        beside("bed", ["Clay", "clay", "clay", "clay", "clay"]),
        ["--text bed"],
        Table(np.c_[COUNTS, [0, 1, 1, 1, 1]]),
    ),
    ("csv", beside("tag", [2**60 + i for i in range(5)]), ["--drop tag"], CLEAN),
    ("csv", PONDS + "Counted in May\n", ["--skip-lines 7"], CLEAN),
    ("csv", PONDS.encode("utf-16-le"), ["--encoding utf-16-le"], CLEAN),
    ("csv", bags(lambda i, bag: ",".join(bag)), ["--format basket"], SETS),
    ("txt", "1 0 +\n1 1 -\n0 1 +\n", ["--ones -"], Table([[1, 0, 0], [1, 1, 1], [0, 1, 0]], None)),
    ("txt", "1 0 +\n1 1 -\n0 1 +\n", ["--ones +"], Table([[1, 0, 1], [1, 1, 0], [0, 1, 1]], None)),
    ("txt", "1 0 +\n1 1 -\n0 1 +\n", ["--text 2"], Table([[1, 0, 0], [1, 1, 1], [0, 1, 0]], None)),
    ("csv", "pond,animal,n\n" + RECORDS, ["--long pond,animal,n"], Table(BY_NAME)),
    ("csv", RECORDS, ["--long 0,1,2"], Table(BY_NAME)),
    (
        "csv",
        "site,animal,n\n" + RECORDS + "Dub,frog,1\n",
        ["--long site,animal,n", "--repeats max"],
        Table(BY_NAME),
    ),
    (
        "csv",
        "site,animal,n\n" + RECORDS + "Dub,,1\n",
        ["--long site,animal,n", "--skip-lines 14"],
        Table(BY_NAME),
    ),
    (
        "csv",
        "site,animal,n\n"
        + RECORDS
        + "".join(f"{name},any,{n}\n" for name, n in zip(NAMES, SUMS, strict=True)),
        ["--long site,animal,n", "--drop any"],
        Table(BY_NAME),
    ),
    (
        "csv",
        "site,bed,n\na,x,1\na,y,5\nb,x,2\nb,y,2\n",
        ["--keep bed"],
        Table([[0, 1], [1, 5], [0, 2], [1, 2]], tuple("aabb")),
    ),
    (
        "txt",
        "1 3 4\n2 3 5\n1 4 5\n2 3 4\n",
        ["--format fimi"],
        Table([[1, 0, 1, 1, 0], [0, 1, 1, 0, 1], [1, 0, 0, 1, 1], [0, 1, 1, 1, 0]], None),
    ),
    ("dat", "30 170 900\n41 165 800\n", ["--format csv"], Table([[30, 170, 900], [41, 165, 800]], None)),
    ("shared", "1\t0\t7\t1\n1\t3\t0\t2\n", ["--format csv"], Table([[1, 0, 7, 1], [1, 3, 0, 2]], None)),
    ("shared", SHARED, ["--sheet 0.01"], Table([[1, 0, 2], [0, 5, 1]], ("x", "y"))),
    ("basket", bags(lambda i, bag: " ".join(bag)), ["--separator space"], SETS),
    ("basket", bags(lambda i, bag: "/".join(bag)), ['--separator "/"'], SETS),
    (
        "basket",
        "red fig\nred pea\nblue fig\nblue pea\n",
        ["--separator ,"],
        Table(np.eye(4)[[2, 3, 0, 1]], None),
    ),
    (
        "basket",
        "".join(f"k{i * 7 % 100:02}\n" for i in range(100)),
        ["--separator ,"],
        Table(np.eye(100)[np.arange(100) * 7 % 100], None),
    ),
    ("basket", "a,b;c\n", ['--separator ";"'], Table([[1, 1]], None)),
    (
        "basket",
        bags(lambda i, bag: ",".join([f"B{i}", *bag])),
        ["--labels 0"],
        Table(HELD, tuple(f"B{i}" for i in range(6))),
    ),
    (
        "basket",
        bags(lambda i, bag: ",".join([f"B{i}", *bag])),
        ["--keep @0"],
        Table(np.c_[np.eye(6), HELD], None),
    ),
    (
        "basket",
        bags(lambda i, bag: ",".join([*bag, "uvwxyz"[i]])),
        ["--labels -1"],
        Table(HELD, tuple("uvwxyz")),
    ),
    (
        "basket",
        bags(lambda i, bag: f"{'uvwxyz'[i]}: " + ", ".join(bag)),
        ["--labels 0"],
        Table(HELD, tuple("uvwxyz")),
    ),
    ("basket", bags(lambda i, bag: f"{i}\t" + ",".join(bag)), ["--labels 0"], Table(HELD, tuple("012345"))),
    ("basket", bags(lambda i, bag: f'{i},"{",".join(bag)}"'), ["--labels 0"], Table(HELD, tuple("012345"))),
    (
        "basket",
        bags(lambda i, bag: ",".join([str(i), f"May {3 * i}", *bag])),
        ["--labels 0", "--drop @1"],
        Table(HELD, tuple("012345")),
    ),
    ("basket", bags(lambda i, bag: ",".join([str(len(bag)), *bag])), ["--drop @0"], SETS),
    ("basket", bags(lambda i, bag: ",".join([*bag, "-", "-"][:3])), ["--drop -"], SETS),
    ("basket", "EU,NA\nNA,SA\nEU,SA\n", ["--keep NA"], Table([[1, 1, 0], [0, 1, 1], [1, 0, 1]], None)),
    (
        "basket",
        bags(lambda i, bag: "\n".join(f"{i},{item}" for item in bag)),
        ["--long 0,1"],
        Table(HELD, tuple("012345")),
    ),
    ("basket", "# Bags\n" + bags(lambda i, bag: ",".join(bag)), ["--skip-lines 1"], SETS),
    (
        "basket",
        "id,items\n" + bags(lambda i, bag: ",".join([str(i), *bag])),
        ["--skip-lines 1", "--labels 0"],
        Table(HELD, tuple("012345")),
    ),
    (
        "basket",
        pd.DataFrame([[*bag, None, None][:3] for bag in BAGS]).to_csv(na_rep="NaN"),
        ["--skip-lines 1", "--labels 0"],
        Table(HELD, tuple("012345")),
    ),
    (
        "csv",
        "site,sp\na,Oak\na,oak\nb,oak\nb,Oak\n",
        ["--long site,sp", "--keep oak"],
        Table([[1, 1], [1, 1]], ("a", "b")),
    ),
    ("basket", "tea:2, jam:1\ntea:1\n", ["--format counts"], Table([[1, 2], [0, 1]], None)),
    ("txt", "u tea:2 jam:1\nv tea:1 jam:4\n", ["--format counts"], Table([[1, 2], [4, 1]], ("u", "v"))),
    (
        "basket",
        "Bags\nu,tea:2,jam:1\nv,tea:1\n",
        ["--format counts", "--skip-lines 1"],
        Table([[1, 2], [0, 1]], ("u", "v")),
    ),
    ("basket", "age:2,sex:1\nage:3,sex:1\n", ["--keep :"], Table([[1, 0, 1], [0, 1, 1]], None)),
    ("dat", "2 5:2 1:1\n1 1:3\n", ["--format counts"], Table([[1, 2], [3, 0]], ("2", "1"))),
    *(
        (
            "csv",
            head + NUMBERED_RECORDS,
            [f"--long {columns}"],
            Table([[3, 5, 0], [4, 0, 1], [0, 2, 7]], tuple("123")),
        )
        for head, columns in (("site,sp,n\n", "site,sp,n"), ("user,film,n\n", "user,film,n"), ("", "0,1,2"))
    ),
    ("csv", NOTED.to_csv(index=False), ["--long site,animal,n"], Table(BY_NAME)),
    (
        "parquet",
        saved(LONG.set_index(["site", "animal"]).to_parquet),
        ["--long site,animal,n"],
        Table(BY_NAME),
    ),
    ("libsvm", "1 1:2\n0 2:x\n1 2:3\n", ["--skip-lines 2"], Table([[2, 0], [0, 3]], ("1", "1"))),
    ("arff", "Ponds\n" + ARFF, ["--skip-lines 1"], Table([[1, 2], [3, 5]], None)),
    ("arff", ARFF + "4\n", ["--skip-lines 7"], Table([[1, 2], [3, 5]], None)),
    ("xlsx", workbook([[1, 2]], [[3, 4]]), ["--sheet s0"], Table([[1, 2]], None)),
    (
        "xlsx",
        workbook([["p", "q"], [1.5, "1,200"], [2.5, 3]]),
        ["--decimal ."],
        Table([[1.5, 1200], [2.5, 3]], None),
    ),
    (
        "xlsx",
        workbook([["p", "q"], [1.234, "1,200"], [2.5, 3]]),
        ["--decimal ,"],
        Table([[1.234, 1.2], [2.5, 3]], None),
    ),
    ("npz", saved(lambda stream: np.savez(stream, X=COUNTS, y=SUMS)), ["--sheet X"], Table(COUNTS, None)),
    ("parquet", parquet(beside("n", SUMS) + "Sea,14,12,22,48\n"), ["--drop n --skip-lines 6"], CLEAN),
    ("parquet", parquet("pond,animal,n\n" + RECORDS), ["--long pond,animal,n"], Table(BY_NAME)),
    ("parquet", EMBEDDED, ["--drop year"], CLEAN),
    ("parquet", EMBEDDED, ["--keep year"], Table(np.c_[COUNTS, [1, 0, 1, 1, 0]])),
]


@pytest.mark.parametrize(
    "extension, content, steps, right", CASES, ids=[f"{c[0]} {' '.join(c[2])}" for c in CASES]
)
def test_following_the_advice(simdsl, tmp_path, extension, content, steps, right):
    path, index = tmp_path / f"data.{extension}", tmp_path / "data.idx"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    options = []
    for advice in steps:
        refused = simdsl("index", path, "-o", index, *options)
        assert refused.exit_code == 2 and advice in refused.stderr
        options += shlex.split(advice)
    assert simdsl("index", path, "-o", index, *options).exit_code == 0
    data = sd.Index.load(index).data
    assert data.labels == right.labels
    assert_array_equal(data.to_dense(), right.values)


@pytest.mark.parametrize("advice, rows", [("--skip-lines 4", 2), ("--keep-lines 4", 3)])
def test_an_empty_record_at_the_end_is_not_filled_in_silence(simdsl, advice, rows):
    command, text = ["matrix", "dist", "-", "--fill", 0], "p,q\n1,\n,1\n,\n"
    assert advice in simdsl(*command, stdin=text).stderr
    assert len(simdsl(*command, *advice.split(), stdin=text).stdout.splitlines()) == 1 + rows


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clean.csv").write_text(PONDS)
    (tmp_path / "first.csv").write_text(PONDS.replace("\n", "\nSea,14,12,22\n", 1))
    (tmp_path / "last col.csv").write_text(beside("n", SUMS))
    return tmp_path


@pytest.mark.parametrize(
    "command, advice",
    [
        ("matrix dist first.csv clean.csv", "--skip-lines first.csv:2"),
        ("matrix dist clean.csv first.csv", "--skip-lines first.csv:2"),
        ("matrix dist clean.csv 'last col.csv'", '--drop "last col.csv:n"'),
        ("matrix dist 'last col.csv' clean.csv", "--drop n"),
        ("search dist first.csv -q clean.csv", "--skip-lines first.csv:2"),
        ("search dist clean.csv -q first.csv", "--skip-lines first.csv:2"),
        ("search dist first.csv --self", "--skip-lines 2"),
        ("source 'standardized(dist)' --fit first.csv", "--skip-lines 2"),
    ],
)
def test_advice_on_one_file_leaves_the_other_whole(simdsl, here, command, advice):
    assert advice in simdsl(*shlex.split(command)).stderr
    clean = command.replace("first.csv", "clean.csv").replace("last col.csv", "clean.csv")
    followed = simdsl(*shlex.split(f"{command} {advice}"))
    assert followed.exit_code == 0 and followed.stdout == simdsl(*shlex.split(clean)).stdout


def test_labels_of_one_basket_file_take_no_items_from_the_other(simdsl, here):
    (here / "named.basket").write_text(bags(lambda i, bag: ",".join([str(i), *bag])))
    (here / "plain.basket").write_text(bags(lambda i, bag: ",".join(bag)))
    command, advice = ["matrix", "jaccard", "named.basket", "plain.basket"], "--labels named.basket:0"
    assert advice in simdsl(*command).stderr
    assert simdsl(*command, *advice.split()).stdout == simdsl("matrix", "jaccard", "plain.basket").stdout


def test_files_that_take_no_options_are_not_told_to_use_them(simdsl, here):
    (here / "classes.csv").write_text("pond,kind,plot_id\nMere,a,1\nTarn,a,2\nLoch,b,3\nPool,b,4\nDub,a,5\n")
    command = ["select", "clean.csv", "dist", "--classes", "classes.csv", "--target", "kind", "--folds", 3]
    assert simdsl(*command).exit_code == 0
    (here / "classes.csv").write_text("pond,kind\nMere,a\nTarn\nLoch,b\nPool,b\n")
    message = simdsl(*command).stderr
    assert "Line 3" in message and "--skip-lines" not in message


def test_the_classes_of_libsvm_can_be_the_target(simdsl, here):
    (here / "train").write_text("+1 1:1 2:1\n-1 3:1\n+1 1:1\n-1 3:1 4:1\n" * 3)
    chosen = simdsl("select", "train", "jaccard", "--target", "class", "--folds", 3)
    assert chosen.exit_code == 0 and "jaccard" in chosen.stdout


@pytest.mark.parametrize(
    "content, options, line",
    [
        (PONDS, {}, "5 rows x 3 columns from data; labels from column 'pond'."),
        (
            PONDS,
            {"transpose": True},
            "3 rows x 5 columns from data; labels from the names of its columns or items.",
        ),
        (UNNAMED, {}, "5 rows x 3 columns from data; no labels, so rows are numbered from 0."),
        ("#FPS1\n01\ta\n02\tb\n", {}, "2 rows x 8 bits from data; labels from its identifiers."),
        (
            "a,x\nb,x,y\n",
            {"format": "basket", "labels": ["0"]},
            "2 rows x 2 items from data; labels from column 0.",
        ),
    ],
)
def test_a_terminal_is_told_what_was_read(here, capsys, monkeypatch, content, options, line):
    (here / "data").write_text(content)
    Reading(**options).read("data")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    Reading(**options).read("data")
    assert capsys.readouterr() == ("", f"Read {line}\n")


def test_a_cell_that_spells_an_option_is_quoted_as_it_is(simdsl, here):
    (here / "odd.csv").write_text("p,q\n1,2\n3,4\n5,--drop {x}\n6,7\n")
    message = simdsl("matrix", "dist", "clean.csv", "odd.csv").stderr
    assert "'--drop {x}'" in message and "--drop odd.csv:q" in message
