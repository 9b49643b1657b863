import json
import shlex

from tests.table.loans import as_csv, loans
from whodunit_core import load
from whodunit_core.cli.main import main
from whodunit_core.reading.options import ReadOptions


def test_reading_options_reach_the_audit_its_saved_file_and_its_command(tmp_path):
    text = "A,B,C,D,E\n" + as_csv(loans(city=["Łódź", "Kraków", "Kraków"] * 20))
    (file := tmp_path / "loans.csv").write_bytes(text.encode("cp1250"))
    reading = ["--encoding=cp1250", "--header-row=2"]
    question = ["--label=outcome", "--favourable=approved", "--model=logistic", "--folds=3"]
    work = ["--effort=quick", "--no-verify", "--workers=1", f"--out={tmp_path / 'out'}"]
    assert main(["audit", str(file), *reading, *question, *work]) == 0

    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert (summary["settings"]["encoding"], summary["settings"]["header_row"]) == ("cp1250", 2)
    assert set(reading) <= set(shlex.split(summary["command"]))
    table = load(tmp_path / "out" / "audit.whodunit").table
    assert table.options == ReadOptions(encoding="cp1250", header_row=2)
    assert table.cells["city"][1] == "Łódź"
