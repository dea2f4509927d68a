"""Zip archives of one table or its parts, and NumPy's files."""

import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from tokenize import TokenError
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from evalcore.errors import InputError
from evalcore.media.album import ZIP_FAULTS, is_picture, opened_zip
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.frames import from_arrow
from evalcore.reading.formats.named_arrays import from_arrays
from evalcore.reading.formats.source import Source, check_unpacked
from evalcore.tables.table import TUNING_SPLIT
from evalcore.util.arrays import Array
from evalcore.util.messages import message

_PART = re.compile(r"part[-_.]?\d|\d+_\d+|.*-\d+-of-\d+\.", re.IGNORECASE)


def is_part(name: str) -> bool:
    """Whether a file is named as one part of a table, as Spark names them."""
    return bool(_PART.match(PurePath(name).name))


def is_table_log(name: str) -> bool:
    """Whether a file belongs to the log that says which of a table's parts are in force."""
    return bool(re.search(r"(^|/)(_delta_log/|\.hoodie/|\d{20}\.json$)|\.metadata\.json$", name))


def holds_pictures(source: Source) -> bool:
    """Whether this is a zip archive, and no workbook, in which over a fifth of the files are pictures."""
    with suppress(*ZIP_FAULTS), source.open() as file:
        names = zipfile.ZipFile(file).namelist() if source.head(2) == b"PK" else []
        is_workbook = "[Content_Types].xml" in names or "mimetype" in names
        return not is_workbook and sum(map(is_picture, names)) > max(1, len(names) / 5)
    return False


def _is_data(entry: zipfile.ZipInfo) -> bool:
    if not entry.file_size or is_picture(entry.filename):
        return False
    return not any(part[0] in "._" for part in PurePath(entry.filename).parts)


def members(source: Source) -> list[Source] | None:
    """The files in a zip archive, without pictures and hidden ones such as _SUCCESS. None for a workbook."""
    try:
        with source.open() as file, opened_zip(file) as archive:
            entries = archive.infolist()
            if any(entry.filename.startswith("xl/") or entry.filename == "mimetype" for entry in entries):
                return None
            if any(is_table_log(entry.filename) for entry in entries):
                raise InputError(
                    message(
                        "This is a Delta, Iceberg or Hudi table, whose files still hold deleted and replaced rows. "
                        "Read it with its own library, and save the result as Parquet."
                    )
                )
            check_unpacked(sum(entry.file_size for entry in entries))
            entries = sorted(filter(_is_data, entries), key=lambda entry: entry.filename)
            return [Source.from_bytes(entry.filename, archive.read(entry)) for entry in entries]
    except InputError:
        raise
    except ZIP_FAULTS as error:
        raise InputError(
            message("The file is a damaged workbook or zip archive, or has a password. Save it again.")
        ) from error


def read_arrays(sources: Sequence[Source]) -> Cells:
    """Each .npy file is a column named after it, or several. A pickle could run code, so none is read."""
    columns: dict[str, Array] = {}
    for source in sources:
        try:
            with source.open() as file:
                array = np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
        except (ValueError, MemoryError, SyntaxError, TokenError) as error:
            raise InputError(
                message("The NumPy file is damaged, or holds Python objects. Save numbers or text in it.")
            ) from error
        array = array.astype(array.dtype.newbyteorder("="))
        if not array.ndim:  # a lone number
            continue
        if array.dtype.names:
            columns |= {name: array[name] for name in array.dtype.names}
        else:
            columns[PurePath(source.name).stem] = array
    return from_arrays(columns)


def read_feather(source: Source) -> Cells:
    try:
        with source.open() as file:
            reader, batches, size = pa.ipc.open_file(file), [], 0
            for place in range(reader.num_record_batches):
                batch = reader.get_batch(place)
                batch.validate(full=True)
                size += batch.nbytes
                check_unpacked(size)
                batches.append(batch)
            return from_arrow(pa.Table.from_batches(batches, reader.schema))
    except (pa.ArrowException, OSError) as error:
        raise InputError(message("The Feather file is cut short or damaged. Copy or export it again.")) from error


def with_partitions(cells: Cells, name: str, part: str | None) -> Cells:
    """A folder such as region=north is a column that its files leave out, and so is the `part` of a split."""
    pairs = [folder.split("=", 1) for folder in PurePath(name).parts[:-1] if "=" in folder]
    if part is not None and TUNING_SPLIT not in (*cells.headers, *(key for key, _ in pairs)):
        pairs.append([TUNING_SPLIT, part])
    added = [pa.chunked_array([pa.repeat(unquote(value), len(cells.columns[0]))]) for _, value in pairs]
    return replace(cells, headers=[*cells.headers, *(key for key, _ in pairs)], columns=[*cells.columns, *added])
