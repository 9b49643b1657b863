"""The code may rename a field; the name that it is stored under may not change.

Each line of `stored_names.txt` is a path in a saved audit's JSON. It ends in ! if every file has
it. `python -m tests.storage.test_stored_names` adds the paths of new fields.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from whodunit_core.storage import stored_json as records
from whodunit_core.storage.bundle import _Findings, _Review

PINNED = Path(__file__).with_name("stored_names.txt")


def stored_paths(*, each_record_once=False):
    paths = set()
    for document, kind in {"findings": _Findings, "review": _Review}.items():
        schema = TypeAdapter(kind).json_schema(by_alias=True)
        shape_of = schema["$defs"].pop if each_record_once else schema["$defs"].get
        paths |= set(paths_under(document, schema, shape_of))
    return paths


def paths_under(path, schema, shape_of):
    if "$ref" in schema:
        schema = shape_of(schema["$ref"].rpartition("/")[2], {})
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}" + "!" * (name in schema.get("required", ()))
        yield from paths_under(f"{path}.{name}", inner, shape_of)
    for kind, inner in schema.get("discriminator", {}).get("mapping", {}).items():
        yield from paths_under(f"diagnostic.{kind}", {"$ref": inner}, shape_of)
    parts = [schema.get("items"), schema.get("additionalProperties")]
    parts += [each for key in ("anyOf", "prefixItems") for each in schema.get(key, ())]
    for inner in parts:
        if isinstance(inner, dict):
            yield from paths_under(path, inner, shape_of)


def bare(paths):
    return {path.rstrip("!") for path in paths}


def test_no_stored_name_is_lost():
    assert bare(PINNED.read_text().split()) - bare(stored_paths()) == set()


def test_a_field_added_to_a_stored_record_has_a_default():
    pinned = set(PINNED.read_text().split())
    records_in_files = {path.rpartition(".")[0] for path in pinned}
    required = {path for path in stored_paths() if path.endswith("!")}
    assert {
        path for path in required - pinned if path.rpartition(".")[0] in records_in_files
    } == set()


def test_a_renamed_field_keeps_its_stored_name():
    @dataclass(frozen=True)
    class Renamed:
        new: int = field(metadata={"alias": "old"})

    assert records.to_json(Renamed(3)) == b'{"old":3}'
    assert records.to_plain(Renamed(3)) == {"old": 3}
    assert records.from_json(Renamed, '{"old":3}') == Renamed(3)


if __name__ == "__main__":
    known = PINNED.read_text().split()
    new = [
        path for path in stored_paths(each_record_once=True) if path.rstrip("!") not in bare(known)
    ]
    PINNED.write_text("\n".join(sorted([*known, *new])) + "\n")
