from tests.dashboard.loans import BOLD_HEADER, as_csv, loans
from whodunit_dashboard import session
from whodunit_dashboard.parts.batch_check import TITLE


def test_a_second_upload_is_checked_against_the_open_table(app):
    table = loans()
    app.ask(table)
    app.show(session.DATA, TITLE)
    batch = table.assign(**{BOLD_HEADER: table[BOLD_HEADER].astype(float) * 100})
    app.at.file_uploader[0].upload("june.csv", as_csv(batch))
    app.rerun()
    app.finish()
    assert "june.csv was checked against loans.csv" in app.text
    assert f"“{BOLD_HEADER}” seems multiplied by 100" in app.text
    assert "The effects come from refits of one model" in app.text
