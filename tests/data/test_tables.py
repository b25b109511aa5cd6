"""Text tables as people save them."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from simdsl.data.checks import require_bits, require_numbers
from simdsl.data.formats.source_file import MAX_LINE
from simdsl.data.reading import read
from simdsl.errors import DataError

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
NAN = np.nan
CLEAN = "plant,height,wet,seeds\nCafé’s,1.5,1,1200\nNA,-2.25,0,3\n007,0.5,1,40\n007,4,0,5\n"
VALUES = [[1.5, 1, 1200], [-2.25, 0, 3], [0.5, 1, 40], [4, 0, 5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def table(content, **options):
    return read(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def flags(yes, no):
    return CLEAN.replace(",1,", f",{yes},").replace(",0,", f",{no},")


def counted(name, ids):
    return f"{name},p,q\n" + "".join(f"{i},{k % 2},{k % 3}\n" for k, i in enumerate(ids))


SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows text": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Survey, May 2020\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "title with commas over semicolons": "Plants, heights, and seeds\n" + EUROPEAN,
    "export details": "# made by hand\nExported:,2020-05-01\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,\n  \nNA") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "one trailing separator": CLEAN.replace("40\n", "40, \n"),
    "empty first column": "," + CLEAN.strip().replace("\n", "\n,"),
    "spaces round cells": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "all quoted": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "R's write.csv": CLEAN.replace("plant", '""'),
    "R's write.table": CLEAN.replace("plant,", "").replace(",", " ").replace("NA", '"NA"'),
    "R's short header": CLEAN.replace("plant,", "").replace(",", "\t"),
    "TRUE and false": flags("TRUE", "false"),
    "yes and no": flags("yEs", " NO"),
    "y and n": flags("y", "N"),
    "T and F": flags("T", "F"),
    "yes and 0": flags("yes", "0"),
    "minus sign": CLEAN.replace("-", "−"),
    "exponents": CLEAN.replace("1200", "1.2E+03"),
    "grouped thousands": CLEAN.replace("1200", '"1,200"'),
    "grouped by points": EUROPEAN.replace("1200", "1.200"),
    "grouped by spaces": EUROPEAN.replace("1200", "1\xa0200"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_table_reads_like_a_clean_one(name):
    data = table(SAVED[name])
    assert data.labels == ("Café’s", "NA", "007", "007")
    assert data.columns == ("height", "wet", "seeds")
    assert_array_equal(require_numbers(data), VALUES)


@pytest.mark.parametrize(
    "content, labels, columns, values",
    [
        (BODY, ("Café’s", "NA", "007", "007"), None, VALUES),
        ("1,0\n0,1\n", None, None, [[1, 0], [0, 1]]),
        ("1,2,3\n4,5,6\n7,8,9\n", None, None, [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        ("1,5;2,5\n3,5;4\n", None, None, [[1.5, 2.5], [3.5, 4]]),
        ("A title\n1,0,1\n0,1,1\n", None, None, [[1, 0, 1], [0, 1, 1]]),
        ("1,,0\n0,1,1\n", None, None, [[1, NAN, 0], [0, 1, 1]]),
        (",1,0\n0,1,1\n0,0,1\n", None, None, [[NAN, 1, 0], [0, 1, 1], [0, 0, 1]]),
        ("yes,no\nno,no\n", None, None, [[1, 0], [0, 0]]),
        ("1.5 2\n", None, None, [[1.5, 2]]),
        ("gi|1,1,0\ngi|2,0,1\n", ("gi|1", "gi|2"), None, [[1, 0], [0, 1]]),
        ("weight\n12\n7.5\n", None, ("weight",), [[12], [7.5]]),
        ("x,y\n0,0\n3,4\n", None, ("x", "y"), [[0, 0], [3, 4]]),
        ("t,n\n1,0\n", None, ("t", "n"), [[1, 0]]),
        ("p,p,NA\n1,2,3\n", None, ("p", "p", "NA"), [[1, 2, 3]]),
        (",0,1\n0,5,6\n1,7,8\n", ("0", "1"), ("0", "1"), [[5, 6], [7, 8]]),
        ("Cover,,\n,2019,2020\noak,5,6\nash,7,8\n", ("oak", "ash"), ("2019", "2020"), [[5, 6], [7, 8]]),
        ("site,2019,2020\nA,5,6\nB,7,8\n", ("A", "B"), ("2019", "2020"), [[5, 6], [7, 8]]),
        ('"p","q"\n"1",5,6\n"2",7,8\n', ("1", "2"), ("p", "q"), [[5, 6], [7, 8]]),
        ("p,name\n1,Al\n1,Bo\n", ("Al", "Bo"), ("p",), [[1], [1]]),
        ('k,p\n"a, ""b""",1\n"c\nd",2\n5" nail,3\n', ('a, "b"', "c\nd", '5" nail'), ("p",), [[1], [2], [3]]),
        ("k,p,q\na,NA,?\nb,1,n/a\n", ("a", "b"), ("p", "q"), [[NAN, NAN], [1, NAN]]),
        ("k;p\na;1,234\nb;2,5\n", ("a", "b"), ("p",), [[1.234], [2.5]]),
        (
            "p;q\n" + "1,234;1\n" * 200 + "0,125;1\n",
            None,
            ("p", "q"),
            [[1.234, 1]] * 200 + [[0.125, 1]],
        ),
        (
            '"18" "2" "24"\n"oak" 3 9 1\n"ash" 20 4 31\n',
            ("oak", "ash"),
            ("18", "2", "24"),
            [[3, 9, 1], [20, 4, 31]],
        ),
        ("18\t2\noak\t3\t9\nash\t20\t1\n", ("oak", "ash"), ("18", "2"), [[3, 9], [20, 1]]),
        ('"7","2"\n3,9\n20,1\n', None, ("7", "2"), [[3, 9], [20, 1]]),
        ('"p"\n"A \\"x\\"" 1\n"5\\" nail" 2\n', ('A "x"', '5" nail'), ("p",), [[1], [2]]),
        ('k,p\n"C:\\",1\n"A \\"x, y\\"",2\n', ("C:\\", 'A "x, y"'), ("p",), [[1], [2]]),
        ("p,q\n,\n1,\n\n,\n,1\n,\n", None, ("p", "q"), [[NAN, NAN], [1, NAN], [NAN, NAN], [NAN, 1]]),
        ('p\n1\n""\n\n2\n\n', None, ("p",), [[1], [NAN], [NAN], [2]]),
        ("site,p\n1,5\n2,7\n2b,9\n", ("1", "2", "2b"), ("p",), [[5], [7], [9]]),
    ],
)
def test_layouts(content, labels, columns, values):
    data = table(content)
    assert (data.labels, data.columns) == (labels, columns)
    assert_array_equal(data.values, values)


@pytest.mark.parametrize(
    "content, message, option, shape",
    [
        (counted("site", range(1, 21)), "'site'.*--labels site", {"labels": "site"}, (20, 2)),
        (counted("site", [18, 15]), "--no-labels", {"labels": False}, (2, 3)),
        (counted("transect", range(1, 6)), "--drop transect", {"drop": "Transect"}, (5, 2)),
        (counted("molecule", range(900, 0, -71)), "--labels molecule", {"labels": 0}, (13, 2)),
        (counted("site", range(1, 21)).split("\n", 1)[1], "--labels 0", {"labels": "0"}, (20, 2)),
        ("p,q,site\n1,0,1\n1,1,2\n0,1,3\n", "--labels site", {"labels": "site"}, (3, 2)),
        ("k,id,p\na,7,1\nb,9,0\n", "--drop id", {"drop": ["id"]}, (2, 1)),
        ("0,1,2\n0.5,3,1\n0.25,1,1\n", "Line 1.*--header", {"header": True}, (2, 3)),
        ("taxon,2019,2020\noak,5,9\nash,1,1\n", "--no-header", {"header": False}, (3, 2)),
        ('k,p\na,"1,234"\nb,2\n', "'1,234'.*--decimal", {"decimal": "."}, (2, 1)),
        ("k;p\na;1.234\nb;2\n", "'1.234'.*--decimal", {"decimal": ","}, (2, 1)),
        ("weight\n1,5\n2,5\n", "Line 2.*--separator", {"separator": ";"}, (2, 1)),
        (
            CLEAN.replace("\n", "\n,cm,-,n\n", 1),
            "'cm' at line 2.*--skip-lines 2",
            {"skip_lines": [2]},
            (4, 3),
        ),
        (CLEAN + "Total,3.75,2,1248\n", "totals.*--skip-lines 6", {"skip_lines": {6}}, (4, 3)),
        ("k,p\na,1\nb,2\nc,2b\n", "'2b' at line 4.*column 'p'.*--text", {"text": "p"}, (3, 1)),
        ("k,p\na,12 kg\nb,13 kg\n", "'12 kg' at line 2.*unit", {"text": "p"}, (2, 1)),
        ("p,q\n" + "1,pine\n" * 4 + "1,Pine\n", "'Pine' at line 6.*'pine'", {"text": "q"}, (5, 2)),
        ("tea,milk\nbread\ntea,jam,milk\n", "--format basket", {"format": "basket"}, (3, 4)),
        (CLEAN.encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, (4, 3)),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, message, option, shape):
    with pytest.raises(DataError, match=message):
        table(content)
    assert table(content, **option).shape == shape


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("", {}, "is empty"),
        ("\ufeff", {}, "is empty"),
        ("\n,,\n", {}, "is empty"),
        (HEADER, {}, "no rows"),
        (CLEAN.replace(",0,3", ",3"), {}, "Line 3 .* has 3 cells.* header has 4"),
        (CLEAN.replace(",0,3", ",0,3,9"), {}, "Line 3 .* has 5 cells"),
        ("1,2\n1,2,3\n1,2,3\n", {}, "Line 1 .* has 2 cells"),
        ("\n\n" + CLEAN.replace("0.5", "#DIV/0!"), {}, r"'#DIV/0!' at line 6 .*column 'height'"),
        ('k,p\n"a\nb",1\nc,1\nd,x\n', {}, "'x' at line 5"),
        ("p,q\n1.5,1\nabc,2\n2.5,3\n", {}, "'abc' at line 3"),
        (EUROPEAN.replace("0,5", "0.5"), {}, "'0.5' at line 4.*decimal commas"),
        (CLEAN.replace("NA", '"NA'), {}, "Line 3 .*quotation mark"),
        (CLEAN.replace("\n007", '\n"007'), {}, "Line 4 .*quotation mark"),
        (CLEAN.replace("1200", "9007199254740993"), {}, r"line 2 .*2\^53"),
        (CLEAN.replace("1200", "1" * 400), {}, r"line 2 .*2\^53"),
        (CLEAN, {"labels": "plnat"}, "Did you mean 'plant'"),
        (BODY, {"drop": "wet"}, "no header"),
        (CLEAN, {"drop": [1, 2, 3]}, "no columns"),
        (CLEAN, {"encoding": "ascii"}, "'ascii'"),
        (CLEAN, {"encoding": "nonsense"}, "nonsense"),
        (CLEAN, {"separator": "::"}, "one ASCII character"),
        (CLEAN, {"skip_lines": 2}, "line numbers"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "incomplete gzip"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_files(content, options, message):
    with pytest.raises(DataError, match=message):
        table(content, **options)


def test_an_empty_cell_is_never_zero_unless_asked():
    content = "\nk,p,q\na,1,0\nb,,1\n"
    with pytest.raises(DataError, match=r"line 4 .*\(row 'b'\), column 'p'.*--fill 0.*skip_missing"):
        require_bits(table(content))
    assert_array_equal(table(content, fill=0).values, [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    "separator, late, value",
    [(";", "1,5", 1.5), (";", "1.5", 1.5), ("\t", "1,5", 1.5), (",", "yes", 1), (",", " NA ", NAN)],
)
def test_what_the_first_rows_do_not_show(separator, late, value):
    content = f"p{separator}q\n" + f"1{separator}2\n" * 300 + f"1{separator}{late}\n"
    assert_array_equal(table(content).values[-2:], [[1, 2], [1, value]])


def test_a_bad_cell_far_down_a_long_table():
    # Past the chunks in which pandas infers types, and past the batches that it is fed.
    row = ",".join(["1"] * 300)
    with pytest.raises(DataError, match="'x' at line 3001"):
        table(f"{row}\n" * 3000 + row[:-1] + "x\n")


def test_floats_are_read_exactly():
    values = np.random.default_rng(0).normal(size=(200, 5)) * 10.0 ** np.arange(-8, 12, 4)
    assert_array_equal(table("\n".join(",".join(map(repr, row)) for row in values.tolist())).values, values)


def test_text_columns():
    data = table("colour,shape\nred,no\nred,maybe\nblue,\nred,yes\nNA,no\nred,no\n")
    assert data.labels is None
    assert data.categories == {0: ("blue", "red"), 1: ("maybe", "no", "yes")}
    assert_array_equal(data.values, [[1, 1], [1, 0], [0, NAN], [1, 2], [NAN, 1], [1, 1]])
    assert table("red,round\nred,flat\nblue,round\n", labels=False).shape == (3, 2)


def test_queries_are_read_like_their_data():
    main = table("colour,size,class\n" + "red,1,a\nblue,2b,b\nred,2b,a\n" * 3, drop="class")
    queries = table("colour,size\nblue,1\n", drop="class", like=main)
    assert queries.labels is None and queries.categories == {0: ("blue",), 1: ("1",)}


def test_transpose():
    data = table(CLEAN, transpose=True)
    assert (data.labels, data.columns) == (("height", "wet", "seeds"), ("Café’s", "NA", "007", "007"))
    assert_array_equal(data.values, np.transpose(VALUES))


def test_another_encoding():
    assert table("k,p\nдуб,1\n".encode("cp1251"), encoding="cp1251").labels == ("дуб",)


@pytest.mark.parametrize("name, labels", [("zoo.csv", None), ("house_votes_84.csv", "member")])
def test_the_examples_agree_with_pandas(name, labels):
    ours, theirs = read(EXAMPLES / name, labels=labels).to_frame(), pd.read_csv(EXAMPLES / name, index_col=0)
    theirs.index = theirs.index.astype(str)
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, check_categorical=False)


def test_an_endless_line_is_refused_at_the_limit():
    class Endless:
        given = 0

        def read(self, size):
            self.given += size
            return b"1" * size

    stream = Endless()
    with pytest.raises(DataError, match="limit of 32 MiB"):
        read(stream)
    assert stream.given < 1.1 * MAX_LINE


@pytest.mark.parametrize("name, message", [("absent.csv", "No such file"), (".", "directory")])
def test_unreadable_paths(tmp_path, name, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("options", [{"fill": "0"}, {"fill": [0]}, {"threads": 0}, {"threads": "2"}])
def test_arguments_that_are_no_numbers(tmp_path, options):
    (path := tmp_path / "holes.csv").write_text("p,q\n1,\n,0\n")
    with pytest.raises(DataError, match=next(iter(options))):
        read(path, **options)
