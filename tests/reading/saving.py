"""A frame as the bytes of each format, by writers that are independent of the readers."""

import io
import tempfile
import zipfile
from pathlib import Path

import pyreadstat
import xlsxwriter
import xlwt


def zipped(data, **others):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"data/loans.csv": data, **others}.items():
            archive.writestr(name, content)
    return file.getvalue()


def xlsx(rows, formats=()):
    """`formats` has a number format for each column."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        styles = {at: book.add_format({"num_format": shown}) for at, shown in enumerate(formats)}
        for line, row in enumerate(rows):
            for at, value in enumerate(row):
                sheet.write(line, at, value, styles.get(at))
    return file.getvalue()


def xls(frame, formats=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Loans")
    styles = {at: xlwt.easyxf(num_format_str=shown) for at, shown in enumerate(formats)}
    for line, row in enumerate([list(frame.columns), *frame.to_numpy().tolist()]):
        for at, value in enumerate(row):
            sheet.write(line, at, value, styles.get(at, xlwt.Style.default_style))
    book.save(file := io.BytesIO())
    return file.getvalue()


def stata(frame, **options):
    frame.to_stata(file := io.BytesIO(), write_index=False, **options)
    return file.getvalue()


def spss(frame, **options):
    return _through_a_file(pyreadstat.write_sav, frame, **options)


def sas_transport(frame, **options):
    return _through_a_file(pyreadstat.write_xport, frame, file_format_version=5, **options)


def stata_by_readstat(frame, **options):
    """pandas writes no display format but its own."""
    return _through_a_file(pyreadstat.write_dta, frame, **options)


def arff(frame):
    lines = ["% Made up", "", "@RELATION loans"]
    for name, values in frame.items():
        levels = ",".join(f"'{level}'" for level in values.unique())
        lines.append(f"@attribute {name} {'numeric' if values.dtype != 'str' else f'{{{levels}}}'}")
    rows = frame.to_csv(header=False, index=False, quotechar="'", quoting=2, lineterminator="\n")
    return "\n".join([*lines, "@data", rows]).encode()


def _through_a_file(write, frame, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(frame, path := Path(folder, "table"), **options)
        return path.read_bytes()
