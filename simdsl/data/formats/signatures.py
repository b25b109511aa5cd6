"""Telling a file's format from its first bytes, its first lines and its extension."""

import math
import re
from itertools import chain, islice, pairwise

from simdsl.data.columns import SAMPLE_ROWS
from simdsl.data.formats.source_file import Options, extension, open_zip
from simdsl.errors import DataError

BINARY = ("excel", "parquet", "npy", "npz", "biom")
FORMATS = ("csv", "tsv", *BINARY, "mtx", "fps", "basket", "counts", "fimi", "libsvm", "arff", "mothur")
MOTHUR_HEADER = re.compile(r'\W*+label\W++group\W++num[ _]?+[a-z]++(?![^\s,;|"])', re.IGNORECASE)

_EXTENSIONS = {
    **dict.fromkeys(["xlsx", "xlsm"], "excel"),
    **dict.fromkeys(["svm", "svmlight"], "libsvm"),
    **dict.fromkeys(["shared", "relabund"], "mothur"),
    "pq": "parquet",
    "baskets": "basket",
    **{kind: kind for kind in FORMATS if kind not in ("biom", "counts")},
}
_SIGNATURES = {
    rb"\x93NUMPY": "npy",
    rb"PAR1\x15": "parquet",
    rb'(?s)(?:\xef\xbb\xbf)?\s*+\{\s*+"(?=.*"matrix_element_type")': "biom",
}
_FIRST_WORDS = {"%%MatrixMarket": "mtx", "#FPS1": "fps", "#num_bits=": "fps"}
_PAIRS = re.compile(r"\s*+(?:[^\s:]++\s++)?+(?:qid:\d++\s++)?+(?:\d++:[-+.,\w]++(?:\s++|$))++")
_CLOCK = re.compile(r"(?:\s|^)0\d:|:0\d")

_SAVE, _UNPACK = "Save its table as CSV, Parquet or NPZ", "Unpack it first, or compress it with gzip"
_MOLECULES = "Make fingerprints of the molecules first, with RDKit, as an FPS file"
_SEQUENCES = "Make a table of counts or features from it first"
# What each is, the remedy, its extensions and its signature.
_UNREAD = (
    ("SMILES", _MOLECULES, "smi smiles ism", None),
    ("an SD or MOL file", _MOLECULES, "sdf sd mol mol2", rb"(?:.*\n){3}.*V[23]000\s"),
    ("chemfp's FPB", "Convert it to FPS", "fpb", rb"FPB1\r\n"),
    ("an old Excel workbook", "Save it as .xlsx or CSV", "xls xlsb", rb"\xd0\xcf\x11\xe0"),
    ("an OpenDocument sheet", "Save it as .xlsx or CSV", "ods", rb"(?s)PK.{28}mimetypeapplication/vnd.oasis"),
    ("compressed with bzip2", _UNPACK, "bz2", rb"BZh\d1AY"),
    ("compressed with xz", _UNPACK, "xz", rb"\xfd7zXZ"),
    ("compressed with Zstandard", _UNPACK, "zst", rb"\x28\xb5\x2f\xfd"),
    ("a 7z or RAR archive", _UNPACK, "7z rar", rb"7z\xbc\xaf|Rar!\x1a"),
    ("a tar archive", _UNPACK, "tar tgz", rb"(?s).{257}ustar[\0 ]"),
    ("a QIIME 2 artifact", "Export its BIOM table with 'qiime tools export'", "qza", None),
    ("HDF5", _SAVE, "h5 hdf5 h5ad loom", None),
    ("Arrow IPC (Feather)", _SAVE, "feather arrow", rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff..\0\0"),
    ("an R data file", _SAVE, "rds rda rdata", rb"RD[XA][23]\n|X\n\0\0\0"),
    ("a MATLAB file", _SAVE, "", rb"MATLAB \d\.\d MAT-file"),
    ("an SPSS file", _SAVE, "sav", rb"\$FL[23]@"),
    ("a Stata file", _SAVE, "dta", rb"<stata_dta>"),
    ("a SAS file", _SAVE, "sas7bdat xpt", None),
    ("NetCDF", _SAVE, "nc", rb"CDF[\x01\x02\x05]"),
    ("an SQLite database", _SAVE, "sqlite", rb"SQLite format 3\0"),
    ("Avro or ORC", _SAVE, "avro orc", rb"Obj\x01"),
    ("a Python pickle", _SAVE, "pkl pickle joblib", rb"\x80[\x02-\x05]"),
    ("a PyTorch or safetensors file", _SAVE, "pt pth safetensors", rb'(?s).{4}\0\0\0\0\{"'),
    ("an fvecs, ivecs or bvecs file", _SAVE, "fvecs ivecs bvecs", None),
    ("a PDF or Word document", _SAVE, "pdf docx", rb"%PDF-"),
    ("JSON", _SAVE, "json jsonl ndjson", rb'\s*+(?:\{\s*+"[^"\n]*+"\s*+:|\[\s*+[\[{])'),
    ("XML or HTML", _SAVE, "xml html htm", rb"(?i)\s*+<(?:\?xml|!doctype|html)"),
    ("FASTA or FASTQ", _SEQUENCES, "fasta fa fna faa fastq fq", rb"[>@].*\n[A-Z-]{20,}\r?\n"),
    ("VCF", _SEQUENCES, "vcf", rb"##fileformat=VCF"),
    ("NEXUS or Newick", _SEQUENCES, "nex nexus nwk newick", rb"#NEXUS"),
    ("a Cornell condensed file", _SAVE, "cep", None),
)


def binary_format(content: bytes, name: str) -> str | None:
    """By signature, else by extension. None is text."""
    suffix = extension(name)
    is_zip = content.startswith(b"PK\x03\x04")
    members = open_zip(content, name).namelist() if is_zip else []
    if "xl/workbook.xml" in members:
        return "excel"
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, content):
            return kind
    for what, remedy, extensions, mark in _UNREAD:
        is_signed = mark is not None and re.match(mark, content[:1024]) is not None
        if is_signed or suffix in extensions.split():
            raise DataError(f"{name} is {what}, which simdsl does not read. {remedy}.")
    if content.startswith(b"\x89HDF"):
        return "biom"
    return "npz" if is_zip else _EXTENSIONS[suffix] if _EXTENSIONS.get(suffix) in BINARY else None


def signed_format(text: str) -> str | None:
    return next((kind for word, kind in _FIRST_WORDS.items() if text.startswith(word)), None)


def text_format(text: str, options: Options) -> str:
    lines = (line for _, line in options.lines(text))
    top = list(islice((line for line in lines if line.strip() and line.lstrip()[0] != "%"), SAMPLE_ROWS))
    if any(re.match(r"\s*+@(relation|attribute)\s", line, re.IGNORECASE) for line in top[:5]):
        return "arff"
    if any(map(MOTHUR_HEADER.match, top[:10])):
        return "mothur"
    rows = [row for row in (line.partition("#")[0] for line in top) if row.strip()]
    if 2 * sum(_PAIRS.fullmatch(row) is not None and not _CLOCK.search(row) for row in rows) > len(rows):
        return "libsvm"
    kind = _EXTENSIONS.get(extension(options.name))
    is_table = options.header or options.long or options.text or options.separator not in (None, " ")
    if kind is None and not is_table and _are_numbered_items(top, options):
        return "fimi"
    return kind or "csv"


def _are_numbered_items(lines: list[str], options: Options) -> bool:
    """FIMI's baskets may look like a table, except that a line's numbers differ and mostly rise."""
    is_dat = extension(options.name) == "dat"
    numeric = [line for line in lines if re.fullmatch(r"(?!.*\d{19})[0-9 \t\x1a]++", line)]
    rows = [list(map(int, re.findall("[0-9]+", line))) for line in numeric]
    if any(len(set(row)) < len(row) for row in rows) or not rows:
        return False
    if getattr(options.like, "sets", False):
        return True
    lengths = [len(row) for row in rows]
    is_ragged = lengths.count(max(lengths, key=lengths.count)) < len(rows) - (len(rows) > 9)
    is_rising = all(a < b for row in rows for a, b in pairwise(row))
    items, entries = set(chain(*rows)), sum(lengths)
    if is_ragged or len(rows) < len(lines):
        # Text above ragged rows may be a title, which read_baskets handles. Above even rows it is a header.
        return is_dat and is_ragged and 2 * len(rows) > len(lines) and (is_rising or len(set(lengths)) > 2)
    # Items are numbered without wide gaps, and recur.
    is_dense = 2 * len(items) > max(items) and len(items) < entries
    # The surprise is minus the logarithm of the chance that a table's rows would rise and never repeat.
    orders = math.lgamma(lengths[0] + 1) if is_rising else 0
    unrepeated = math.comb(lengths[0], 2) / len(items)
    surprise, do_recur = len(rows) * (orders + unrepeated), lengths[0] < len(items) <= 0.7 * entries
    is_unusual = surprise > math.log(1000)
    if is_dat and is_rising and is_dense and is_unusual:
        return True
    is_likely_dat = is_dat and len(rows) > 1 and (is_rising or (is_dense and do_recur and surprise > 1.5))
    if is_likely_dat or (is_unusual and do_recur):
        raise DataError(
            f"No line of {options.name} repeats a number, so each could list the items of a basket, or be a "
            "row of a table.",
            "Pass --format fimi for baskets, or --format csv for a table (format=).",
        )
    return False
