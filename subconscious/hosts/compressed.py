"""Read a transcript that its host has compressed with Zstandard, without unpacking it to disk."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import zstandard

from subconscious.records import Problem

MAX_UNPACKED = 2_000_000_000
_STEP = 2048  # This much unpacks to 64 MB at most.


def opened(path: str) -> BinaryIO:
    """Reading raises a Problem if the file is damaged or too large."""
    return io.BufferedReader(_Unpacking(open(path, "rb")), 1 << 18)


class _Unpacking(io.RawIOBase):
    """A stream that reads forward only. The library's own would take a file that is cut off for a whole one."""

    def __init__(self, packed: BinaryIO) -> None:
        self._packed, self._pieces, self._left, self._given = packed, _pieces(packed), memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        self._given += size
        return size

    def close(self) -> None:
        self._packed.close()
        super().close()


def _pieces(packed: BinaryIO) -> Iterator[bytes]:
    """Unpack frame after frame. No piece is empty."""
    total = 0
    try:
        while start := packed.read(_STEP):
            _check_size(packed, total + zstandard.frame_content_size(start))  # It is -1 if the frame doesn't say.
            frame = zstandard.ZstdDecompressor().decompressobj()
            while not frame.eof:
                if not (data := start or packed.read(_STEP)):
                    raise _refusal(packed, "it is cut off")
                piece, start = frame.decompress(data), b""
                _check_size(packed, total := total + len(piece))
                if piece:
                    yield piece
            packed.seek(-len(frame.unused_data), io.SEEK_CUR)
    except zstandard.ZstdError:
        raise _refusal(packed, "it is damaged, or not compressed with Zstandard") from None


def _check_size(packed: BinaryIO, size: int) -> None:
    if size > MAX_UNPACKED:
        raise _refusal(packed, f"it unpacks to more than {MAX_UNPACKED // 10**6:,} MB")


def _refusal(packed: BinaryIO, cause: str) -> Problem:
    return Problem(f"{packed.name} is not read: {cause}.")
