"""BIOM tables, in HDF5 or JSON. Their samples are the objects."""

import io
import json
from typing import Any

from simdsl.data.dataset import Dataset
from simdsl.data.formats.content import import_extra, require_size
from simdsl.data.formats.read_options import Options
from simdsl.data.sparse import canonical
from simdsl.errors import DataError


def read_biom(content: bytes, options: Options) -> Dataset:
    biom = import_extra("biom", "biom", "BIOM", "biom-format")
    try:
        table = (
            _from_hdf5(biom, content, options.name) if content[:1] == b"\x89" else _from_json(biom, content)
        )
        samples, observations = (tuple(map(str, table.ids(axis))) for axis in ("sample", "observation"))
        values = canonical(table.matrix_data.T)
    except DataError:
        raise
    except (
        Exception
    ) as error:  # A damaged table fails in its HDF5, JSON or schema layer, each in its own way.
        cause = f"it has no {error}" if isinstance(error, KeyError) and len(str(error)) < 30 else str(error)
        raise DataError(f"{options.name} is not a readable BIOM file: {cause:.200}.") from None
    return Dataset(values, samples, observations, label_name="sample", open_ended=True)


def _from_json(biom: Any, content: bytes) -> Any:
    table = json.loads(content)
    if table["shape"] != [len(table["rows"]), len(table["columns"])]:
        raise ValueError("its shape is not that of its rows and columns")
    return biom.Table.from_json(table)


def _from_hdf5(biom: Any, content: bytes, name: str) -> Any:
    with import_extra("h5py", "biom", "BIOM").File(io.BytesIO(content)) as file:
        if "observation" not in file or "sample" not in file:
            raise DataError(f"{name} is an HDF5 file but not BIOM. Save its table as NPZ, Parquet or CSV.")
        sizes: list[int] = []
        file.visititems(lambda _, part: sizes.append(getattr(part, "nbytes", 0)))
        require_size(sum(sizes), name)
        # SciPy's native code would trust the indices.
        samples, observations = len(file["sample/ids"]), len(file["observation/ids"])
        indices, starts = file["sample/matrix/indices"][:], file["sample/matrix/indptr"][:]
        if list(file.attrs["shape"]) != [observations, samples] or (starts[1:] < starts[:-1]).any():
            raise ValueError("its shape is not that of its rows and columns")
        if ((indices < 0) | (indices >= observations)).any():
            raise ValueError("it has an index outside its shape")
        return biom.Table.from_hdf5(file)
