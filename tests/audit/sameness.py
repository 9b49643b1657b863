import pandas as pd


def assert_same(result, expected):
    assert expected.summary.removal
    assert result.summary == expected.summary
    pd.testing.assert_frame_equal(result.rows, expected.rows, check_exact=True)
    for name, scores in expected.scores.items():
        pd.testing.assert_frame_equal(result.scores[name], scores, check_exact=True)
