"""Errors that point at the code being written, which yesterday's session knows nothing about."""

import re

_FAULT_IN_CODE = re.compile(
    r"\.\w{1,5}(?::\d+:|:\d+$|\(\d+,\d+\))|(?i:assert|\bexpect)|^\W*(?:FAIL|FAILED|[×✖✗] |\(fail\)|not ok)|\d+ failed"
    r"|\berror(?:\[E| TS)\d+|(?:Type|Syntax|Name|Attribute|Reference|Key|Value|Index)Error|^CONFLICT|^panic:",
    re.M,
)


def is_in_code(error: str) -> bool:
    return bool(_FAULT_IN_CODE.search(error))
