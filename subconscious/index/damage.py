"""Every way in which tantivy reports a damaged index, as one exception."""

from __future__ import annotations

from subconscious.records import Problem


class Unusable(Problem):
    """The index is damaged, and can be rebuilt."""


class Missing(Unusable):
    """It has not been built, or was deleted."""


class Watch:
    """Calls into tantivy go inside `with Watch():`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # A panic has no class that can be imported, and is no Exception.
        if isinstance(error, ValueError | IndexError) or type(error).__name__ == "PanicException":
            raise Unusable("the index is damaged") from error
