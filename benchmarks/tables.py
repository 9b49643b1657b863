"""Reading, preparing and writing large tables, and refusing oversized files under a memory cap.

    python benchmarks/tables.py

Each case runs in a process of its own, so that its peak memory is its own. Linux only.
"""

import gzip
import io
import multiprocessing
import resource
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from openpyxl.xml.constants import SHEET_MAIN_NS

from whodunit_core import AuditConfig, AuditResult, InputError, audit, read_table
from whodunit_core.storage.bundle import Bundle, from_bytes, to_bytes
from whodunit_core.storage.outputs import write_outputs
from whodunit_core.table.preparation import prepare

SIZES = (100_000, 1_000_000)
CAP_BYTES = 3_000_000_000
CONFIG = AuditConfig(
    label="outcome", favourable=("approved",), protected="sex", effort="quick", verify=False
)
SHEET = "xl/worksheets/sheet1.xml"


def loans(rows: int) -> pd.DataFrame:
    """Twenty columns: an id, a date, eight amounts, four counts, four categories and two roles."""
    random = np.random.default_rng(0)
    columns = {
        "id": np.char.zfill(np.arange(rows).astype(str), 8),
        "applied": (np.datetime64("2020-01-01") + random.integers(0, 1_500, rows)).astype(str),
        **{f"amount {i}": random.lognormal(8, 1, rows).round(2) for i in range(8)},
        **{f"count {i}": random.poisson(5, rows) for i in range(4)},
        **{f"kind {i}": random.choice(["own", "rent", "shared", "other"], rows) for i in range(4)},
        "sex": random.choice(["f", "m"], rows),
    }
    approved = np.log(columns["amount 0"]) + random.normal(0, 0.5, rows) > 8
    return pd.DataFrame(columns | {"outcome": np.where(approved, "approved", "denied")})


def spread(small: AuditResult, index: pd.Index) -> AuditResult:
    """A small audit's findings, with random scores for a large table: only the files are timed."""
    random, rows = np.random.default_rng(0), len(index)
    scores = {
        "influence": random.normal(size=rows),
        "influence_se": random.random(rows),
        "rank": random.permutation(rows) + 1,
    }
    repeated = small.rows.iloc[np.arange(rows) % len(small.rows)].set_axis(index)
    return replace(
        small,
        rows=repeated.assign(suspicion=random.random(rows)),
        scores={CONFIG.ranked_by: pd.DataFrame(scores, index)},
    )


def handle(path: Path, saved: Path) -> None:
    marks = [time.process_time()]
    table = read_table(path.read_bytes(), path.name)
    marks.append(time.process_time())
    dataset = prepare(table, CONFIG).dataset
    marks.append(time.process_time())
    small = from_bytes(saved.read_bytes()).result
    result = replace(spread(small, table.cells.index), table=table, prepared=dataset)
    write_outputs(result, path.with_name("out"))
    marks.append(time.process_time())
    reading, prepared, written = np.diff(marks)
    print(
        f"{len(table.cells):,} rows ({path.stat().st_size / 1e6:.0f} MB): read {reading:.1f} s, "
        f"prepare {prepared:.1f} s, write {written:.1f} s; peak {peak_megabytes()} MB"
    )


def refuse(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    start, data = time.process_time(), path.read_bytes()
    try:
        from_bytes(data) if path.suffix == ".whodunit" else read_table(data, path.name)
    except InputError as error:
        print(
            f"{path.name} ({len(data) / 1e6:.2f} MB): {time.process_time() - start:.2f} s, "
            f"peak {peak_megabytes()} MB. {error}"
        )
    else:
        raise SystemExit(f"{path.name} was not refused.")


def peak_megabytes() -> int:
    """Not `ru_maxrss`, which a process inherits from its parent."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 // 10**6


def with_member(data: bytes, name: str, chunks: Iterable[bytes], padding: int = 0) -> bytes:
    """`padding` bytes of noise keep the archive under the limit on its compression ratio."""
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for other in set(old.namelist()) - {name}:
            new.writestr(other, old.read(other))
        new.writestr("padding", np.random.default_rng(0).bytes(padding))
        with new.open(name, "w") as member:
            for chunk in chunks:
                member.write(chunk)
    return file.getvalue()


def oversized(saved: bytes) -> Iterable[tuple[str, bytes]]:
    loans(20).to_excel(book := io.BytesIO(), index=False)
    for name, padding in (("900 MB sheet.xlsx", 0), ("900 MB row, padded.xlsx", 10_000_000)):
        row = chain([b"<worksheet><sheetData><row>"], repeat(b"<c/>" * 250_000, 900))
        yield name, with_member(book.getvalue(), SHEET, row, padding)
    yield "1 GB of cells.whodunit", with_member(saved, "cells.parquet", repeat(bytes(10**6), 1_000))
    text = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000])
    pq.write_table(pa.table({"a": text, "b": text}), file := io.BytesIO(), store_schema=False)
    yield "20 GB of text.parquet", file.getvalue()
    floats = pa.chunked_array([np.full(100_000, 1 / 3)] * 50)
    pq.write_table(pa.table({f"x{i}": floats for i in range(19)}), file := io.BytesIO())
    yield "95 million long floats.parquet", file.getvalue()
    yield "2 GB of rows.csv.gz", gzip.compress(b"1,2\n" * 2_500_000) * 200
    yield "20 million rows.csv", b"a,b\n" + b"1,2\n" * 20_000_000
    yield "100,000 columns.csv", (b"a," * 99_999 + b"a\n") * 20


def far_formatted_sheet(rows: int = 70_000) -> bytes:
    """Short rows, each with an empty formatted cell in a sheet's last column."""
    loans(20).to_excel(book := io.BytesIO(), index=False)
    row = '<row r="{0}"><c><v>{0}</v></c><c><v>1</v></c><c r="XFD{0}" s="0"/></row>'
    body = "".join(map(row.format, range(1, rows + 2)))
    xml = f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{body}</sheetData></worksheet>'
    return with_member(book.getvalue(), SHEET, [xml.encode()])


def read(path: Path) -> None:
    start = time.process_time()
    rows = len(read_table(path.read_bytes(), path.name).cells)
    print(f"{path.name}: {rows:,} rows in {time.process_time() - start:.1f} s")


def alone(case: Callable[..., None], *paths: Path) -> None:
    process = multiprocessing.get_context("spawn").Process(target=case, args=paths)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        saved, table = folder / "small.whodunit", folder / "loans.csv"
        saved.write_bytes(to_bytes(Bundle(audit(loans(1_000), CONFIG))))
        for rows in SIZES:
            pyarrow.csv.write_csv(pa.table(loans(rows)), table)
            alone(handle, table, saved)
        (sheet := folder / "far formatted.xlsx").write_bytes(far_formatted_sheet())
        alone(read, sheet)
        for file_name, data in oversized(saved.read_bytes()):
            (folder / file_name).write_bytes(data)
            alone(refuse, folder / file_name)


if __name__ == "__main__":
    main()
