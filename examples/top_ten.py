"""From RDKit fingerprints to a table of the ten molecules most like aspirin.

python examples/top_ten.py
"""

from pathlib import Path

from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

import simdsl as sd

morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)


def fingerprint(smiles):
    return morgan.GetFingerprint(Chem.MolFromSmiles(smiles))


lines = (Path(__file__).parent / "data" / "nci_200.smi").read_text().splitlines()
smiles = {f"NCI {number}": text for text, number in map(str.split, lines)}

# The keys of a dict become the labels.
library = {name: fingerprint(text) for name, text in smiles.items()}
queries = {"aspirin": fingerprint("CC(=O)Oc1ccccc1C(=O)O")}

table = sd.Index(library).search(queries, "a/(a + b + c)", k=10).to_frame()
table["smiles"] = table["target"].map(smiles)
print(table.to_string(index=False))
