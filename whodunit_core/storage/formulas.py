"""Keeping a spreadsheet from running the text of a CSV file."""

import pyarrow as pa
import pyarrow.compute as pc

_GAP = r"[ \x{A0}\x{202F}]"
_DIGITS = rf"(?:\d{{1,3}}(?:(?:[.,'’]|{_GAP})\d{{2,3}})+|\d+)(?:[.,]\d*)?|[.,]\d+"
_SIGNED_NUMBER = (
    rf"[+\-]{_GAP}?(?:\p{{Sc}}{_GAP}?)?(?:{_DIGITS})(?:[eE][+\-]?\d+)?{_GAP}?[%\p{{Sc}}]?"
)
_PHONE_NUMBER = r"\+(?:[ ()./\-]*\d){7,}"
_SIGNS_ALONE = r"[+\-]+"

_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
# None of these can name a cell, a function or a program.
_HARMLESS = rf"^ *(?:{_SIGNED_NUMBER}|{_PHONE_NUMBER}|{_SIGNS_ALONE}) *$"
# A spreadsheet that expects semicolons or tabs starts a cell there, or at a line break, and takes
# no notice of quotes that began before it.
_FORMULA_WITHIN = r'([;\t\r\n])([ "]*[=+\-@])'


def guarded(text: pa.Array) -> pa.Array:
    """Put an apostrophe wherever a formula could start."""
    if pc.match_substring_regex(text, _FORMULA_WITHIN).true_count:
        text = pc.replace_substring_regex(text, _FORMULA_WITHIN, r"\1'\2")
    risky = pc.match_substring_regex(text, _FORMULA)
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    apostrophe, nothing = (pa.scalar(each, text.type) for each in ("'", ""))
    return pc.if_else(risky, pc.binary_join_element_wise(apostrophe, text, nothing), text)
