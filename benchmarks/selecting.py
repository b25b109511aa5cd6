"""Selection among the whole catalogue, against FPSim2 with Tanimoto alone. Each side has one thread.

    python benchmarks/selecting.py [MOLECULES.smi.gz]

A line of the file holds a SMILES, a name and a class. The target was set on the 41,913 molecules of the NCI's
AIDS Antiviral Screen; without a file, seeded random fingerprints stand in. Every molecule is a query on both
sides. Our side runs in a fresh process, so its imports and compiling count. Times are of the processor.
The exit status is 1 if the target is missed. It needs the `benchmark` extra.
"""

import argparse
import gzip
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rdkit import Chem, RDLogger
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from search import fpsim2_engine, random_fingerprints, rdkit_vectors
from timing import Report, in_fresh_process

import simdsl as sd

N_BITS, K, MOLECULES = 2048, 5, 41_913
# FPSim2 takes one query at a time, so a part of them shows its time.
FPSIM2_QUERIES = 2000


def fingerprints(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Of the molecules that RDKit can read, with their classes."""
    RDLogger.DisableLog("rdApp.*")
    morgan, rows, classes = GetMorganGenerator(radius=2, fpSize=N_BITS), [], []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for smiles, _, label in map(str.split, lines):
            if (molecule := Chem.MolFromSmiles(smiles)) is not None:
                rows.append(np.packbits(morgan.GetFingerprintAsNumPy(molecule), bitorder="little"))
                classes.append(label)
    return np.array(rows), np.array(classes)


def stand_ins(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    packed = sd.read(random_fingerprints(folder)).values.packed[:MOLECULES]
    return packed, np.random.default_rng(0).choice(3, len(packed), p=[0.965, 0.025, 0.01])


def our_seconds(file: Path) -> tuple[float, int]:
    """And how many measures were ranked, with those of their classes."""
    seconds, measures = in_fresh_process(f"""
import time, numpy as np, simdsl as sd
saved = np.load({str(file)!r})
selection = sd.select(sd.Bits(saved["packed"], {N_BITS}), saved["classes"], k={K}, threads=1)
assert all(np.isfinite(result.credits).all() for result in selection)
print(time.process_time(), sum(1 + len(result.equivalent) for result in selection))
""").split()
    return float(seconds), int(measures)


def peer_seconds(rows: sd.Bits, folder: Path) -> float:
    engine = fpsim2_engine(rows, folder)
    vectors = rdkit_vectors(rows[np.random.default_rng(0).permutation(len(rows))[:FPSIM2_QUERIES]])
    start = time.process_time()
    for vector in vectors:
        engine.top_k(vector, K, 0.0)
    return (time.process_time() - start) * len(rows) / len(vectors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("smiles", nargs="?", type=Path, help="lines of a SMILES, a name and a class")
    arguments, report = parser.parse_args(), Report()
    with TemporaryDirectory() as name:
        folder = Path(name)
        packed, classes = fingerprints(arguments.smiles) if arguments.smiles else stand_ins(folder)
        np.savez(folder / "rows.npz", packed=packed, classes=classes)
        ours, measures = our_seconds(folder / "rows.npz")
        theirs = peer_seconds(sd.Bits(packed, N_BITS), folder)
    title = f"The {K} nearest of each of {len(packed):,} fingerprints, in seconds"
    report.table(title, "Task", "Ours", "FPSim2, Tanimoto alone", "Ratio", "Target")
    verdict = report.at_most("the whole catalogue", ours / theirs, 5)
    report.row(f"Selection among {measures} measures", ours, theirs, ours / theirs, verdict)
    return report.exit_status()


if __name__ == "__main__":
    raise SystemExit(main())
