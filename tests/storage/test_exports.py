from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.presentation.handmade import CONFIG, FLAGGED, ROWS, applicants, handmade
from tests.storage.helpers import decided, lines_of, records_of
from whodunit_core.reading.files import from_frame, read_table
from whodunit_core.records.decisions import Decisions
from whodunit_core.storage import exports
from whodunit_core.storage.exports import ranked_by
from whodunit_core.table.preparation import prepare

ADDED = ["row", "influence", "influence_se", "rank", "suspicion", "flag", "reason", "kind"]
ADDED += ["cell", "expected"]


def names_in(sheet):
    return [int(record["name"].split()[1]) for record in records_of(sheet)]


def with_outcomes(outcomes, favourable):
    table = from_frame(applicants(outcome=(outcomes * ROWS)[:ROWS]))
    return handmade(table, replace(CONFIG, favourable=favourable), outcome_names=("bad", "good"))


def test_every_row_is_exported_as_typed_with_its_scores(result):
    header, *lines = lines_of(exports.all_rows(result).to_bytes())
    assert header == [*applicants(), *(f"whodunit_{name}" for name in ADDED)]
    assert [line[:5] for line in lines] == applicants().to_numpy().tolist()
    assert lines[2][5:11] == ["3", "0.875", "0.5", "3", "0.9", "True"]
    assert lines[-1][5:] == ["40", "", "", "", "", "False", "No outcome.", "", "", ""]


def test_repeated_and_blank_headers_stay_as_typed():
    frame = applicants(a="x", b="y").set_axis([*applicants(), " job", ""], axis=1)
    sheet = exports.all_rows(handmade(from_frame(frame)))
    assert lines_of(sheet.to_bytes())[0][:7] == list(frame)


def test_an_export_uploaded_again_is_exported_the_same(result):
    first = exports.all_rows(result).to_bytes()
    assert exports.all_rows(handmade(read_table(first, "rows.csv"))).to_bytes() == first


def test_either_estimator_can_rank_the_export(result):
    records = records_of(exports.all_rows(ranked_by(result, "gradient-shapley")))
    assert records[38]["whodunit_rank"] == "1"


def test_without_decisions_the_flags_are_the_suggested_ones(result):
    assert names_in(exports.flagged_rows(result)) == list(FLAGGED)
    assert set(names_in(exports.table_without_flagged(result))) == {*range(1, 41)} - {*FLAGGED}


def test_with_decisions_the_flags_are_the_reviewers(result):
    decisions = decided(("relabel", [9], "=why", "@me"), ("remove", [3]), ("keep", [8]))
    removed, relabelled = records_of(exports.flagged_rows(result, decisions))
    assert (removed["whodunit_row"], removed["whodunit_suggested"]) == ("3", "True")
    assert list(relabelled.values())[-5:] == [
        "False",
        "relabel",
        "'=why",
        "'@me",
        decisions.steps[0].time.strftime("%Y-%m-%dT%H:%M:%SZ"),
    ]
    assert len(exports.table_without_flagged(result, decisions)) == ROWS - 2


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_no_decisions_give_a_header_alone(result, file_format):
    for sheet in (exports.flagged_rows(result, Decisions()), exports.history(Decisions())):
        assert len(sheet) == 0
        assert sheet.to_bytes(file_format).startswith((b"PK", b"name,", b"step,"))


def test_the_corrected_table_changes_only_what_was_decided(result):
    decisions = decided(("remove", [1]), ("relabel", [2, 3, ROWS]), ("keep", [4]))
    expected = applicants()
    expected.loc[[1, 2], "outcome"] = ["Approved", "Denied"]
    assert records_of(exports.corrected_table(result, decisions)) == expected[1:].to_dict("records")
    assert "no outcome to reverse (1)" in exports.relabel_notes(result, decisions)[-1]
    assert result.table.cells["outcome"].tolist() == applicants()["outcome"].tolist()


@pytest.mark.parametrize(
    ("outcomes", "favourable", "written"),
    [
        (["no", "yes ", "YES", "YES"], "yes", "YES"),
        (["0", "1", "1.0", "1.0"], "1", "1.0"),
        (["0", "1"], ">=1", "1"),
        (["fail", "pass", "withdrawn"], "pass", "pass"),
    ],
)
def test_a_relabelled_row_gets_the_commonest_spelling(outcomes, favourable, written):
    sheet = exports.corrected_table(with_outcomes(outcomes, favourable), decided(("relabel", [1])))
    assert records_of(sheet)[0]["outcome"] == written
    assert exports.RELABELLED_TO not in sheet.headers


@pytest.mark.parametrize(
    ("outcomes", "favourable"),
    [(["90", "160", "200"], ">=150"), (["fail", "pass", "merit"], ("pass", "merit"))],
)
def test_no_outcome_is_invented(outcomes, favourable):
    result, decisions = with_outcomes(outcomes, favourable), decided(("relabel", [1]))
    first, second, *_ = records_of(exports.corrected_table(result, decisions))
    assert (first["outcome"], first[exports.RELABELLED_TO]) == ("", "good")
    assert (second["outcome"], second[exports.RELABELLED_TO]) == (outcomes[1], "")
    assert "does not invent one" in exports.relabel_notes(result, decisions)[0]


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("outcomes", "favourable"),
    [(["90", "160", "200", "80"], ">=150"), (["fail", "pass", "merit", "quit"], ("pass", "merit"))],
)
def test_a_relabelling_outlasts_uploading_the_corrected_table(outcomes, favourable, file_format):
    config = replace(CONFIG, favourable=favourable)
    table = from_frame(applicants(outcome=outcomes * (ROWS // 4)))
    expected = prepare(table, config).dataset.labels.copy()
    for rows in ([1, 2], [2, 3]):
        result = handmade(table, config, outcome_names=prepare(table, config).dataset.outcome_names)
        data = exports.corrected_table(result, decided(("relabel", rows))).to_bytes(file_format)
        table = read_table(data, "corrected")
        expected[np.array(rows) - 1] ^= True
        dataset = prepare(table, config).dataset
        assert dataset.labels.tolist() == expected.tolist()
        assert dataset.schema.columns == ("income", "job")
        assert not pd.isna(dataset.outcomes).any()
        assert table.headers.count(exports.RELABELLED_TO) == 1


def test_the_history_keeps_what_was_undone():
    decisions = decided(("remove", [2, 1], "slip"), ("undo",), ("keep", [1]))
    lines = lines_of(exports.history(decisions).to_bytes())
    assert [[line[0], *line[3:]] for line in lines] == [
        ["step", "action", "whodunit_row", "note", "undone"],
        ["1", "remove", "1", "slip", "True"],
        ["1", "remove", "2", "slip", "True"],
        ["2", "undo", "", "", "False"],
        ["3", "keep", "1", "", "False"],
    ]


def test_a_counterfactual_that_was_not_found_has_no_cost(result):
    assert exports.counterfactuals(result).to_bytes().decode().splitlines() == [
        "whodunit_row,whodunit_found,whodunit_cost,income,job",
        "2,True,1.25,98765,smith",
        "4,False,,,",
    ]
