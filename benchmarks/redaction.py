"""Count the secrets that redaction leaves and the facts that it destroys, on data/redaction.txt.

    python benchmarks/redaction.py [--half tuning|held-out] [--list]

Alternate lines form the two halves. Change the rules while looking at the tuning half only.
"""

import argparse
import base64
import random
import re
import string
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, cast

from subconscious.redaction import redactor
from subconscious.settings import Settings

HALVES = ("tuning", "held-out")
_RANDOM_PART = re.compile(r"\{([hab])(\d+)\}|\{uuid\}")


class Case(NamedTuple):
    half: str
    is_secret: bool
    text: str
    part: str

    def holds(self, redacted: str) -> bool:
        """Half a secret is a leak too."""
        if not self.is_secret:
            return self.part in redacted
        around = self.text.replace(self.part, " ")
        pieces = {self.part[start : start + 6] for start in range(max(1, len(self.part) - 5))}
        return not any(piece in redacted and piece not in around for piece in pieces)


def cases() -> Iterator[Case]:
    is_secret = True
    for number, line in enumerate((Path(__file__).parent / "data/redaction.txt").read_text("utf-8").splitlines()):
        is_secret = is_secret and line != "[facts]"
        if "«" in line and not line.startswith("#"):
            before, part, after = re.split("[«»]", _filled(line).replace("\\n", "\n"))
            yield Case(HALVES[number % 2], is_secret, before + part + after, part)


def _filled(line: str) -> str:
    chance = random.Random(line)

    def made(found: re.Match[str]) -> str:
        if not found[1]:
            return str(uuid.UUID(bytes=chance.randbytes(16), version=4))
        if found[1] == "b":
            return base64.b64encode(chance.randbytes(int(found[2]) * 3 // 4 - 1)).decode()
        alphabet = "0123456789abcdef" if found[1] == "h" else string.ascii_letters + string.digits
        return "".join(chance.choices(alphabet, k=int(found[2])))

    return _RANDOM_PART.sub(made, line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default=HALVES[0])
    parser.add_argument("--list", action="store_true", help="print each case that went wrong")
    options = parser.parse_args()
    chosen = [case for case in cases() if case.half == options.half]
    with tempfile.TemporaryDirectory() as cache:
        settings = cast(Settings, SimpleNamespace(cache_dir=cache))
        results = {case: redactor.redact(case.text, settings) for case in chosen}
    for is_secret, label in ((True, "secrets left"), (False, "facts destroyed")):
        group = [case for case in chosen if case.is_secret == is_secret]
        wrong = [case for case in group if not case.holds(results[case])]
        print(f"{label}: {len(wrong)} of {len(group)}")
        for case in wrong if options.list else ():
            print(f"  {results[case]!r}")


if __name__ == "__main__":
    main()
