"""A workbook's zip archive, whose parts are measured before they are parsed.

Parsed XML takes tens of times its own size. Rows and stored strings are parsed one at a time and
let go; everything else is held whole, so it is the run between two of them that must be short.
"""

import io
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.runtime import checkpoint

CHUNK_BYTES = 2**16

_ITEM_ENDS = (b"row>", b"si>")


class WorkbookArchive(ZipFile):
    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(io.BytesIO(data))
        self._name = name
        self._measured: set[ZipInfo] = set()
        limits.check_unpacked_size(
            sum(part.file_size for part in self.infolist()), name, limits.most_unpacked(len(data))
        )

    def open(self, name: str | ZipInfo, *arguments: Any, **options: Any) -> IO[bytes]:
        part = name if isinstance(name, ZipInfo) else self.getinfo(name)
        if part not in self._measured:
            self._measure(part)
            self._measured.add(part)
        return super().open(part, *arguments, **options)

    def _measure(self, part: ZipInfo) -> None:
        """Reading to the end also checks the part's stated size, through its checksum."""
        if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile("Other methods unpack without a bound.")
        if part.filename.endswith("sharedStrings.xml"):
            limits.check_unpacked_size(
                part.file_size, f"The text of {self._name}", limits.MAX_WORKBOOK_TEXT_BYTES
            )
        size = tags = 0
        with super().open(part) as file:
            while chunk := file.read(CHUNK_BYTES):
                checkpoint()
                if any(end in chunk for end in _ITEM_ENDS):
                    size = tags = 0
                    continue
                size, tags = size + len(chunk), tags + chunk.count(b"<")
                if size > limits.MAX_WORKBOOK_RUN_BYTES or tags > limits.MAX_WORKBOOK_RUN_TAGS:
                    raise InputError(
                        f"One row of {self._name}, or its formatting, unpacks to more than "
                        f"{limits.megabytes(limits.MAX_WORKBOOK_RUN_BYTES)} or "
                        f"{limits.MAX_WORKBOOK_RUN_TAGS:,} XML tags, the limit. Save the table "
                        "as CSV."
                    )
