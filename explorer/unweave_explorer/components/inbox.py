"""Uploads arrive in chunks, so that their size is limited here and not by the page."""

from unweave import limits
from unweave.errors import InputError, apart


class Inbox:
    """Collects the files that a visitor chose together, which are said to have `total` bytes."""

    def __init__(self, total: int, most: int) -> None:
        self._most = most
        _check(total, most)
        self._files: list[tuple[str, bytearray]] = []
        self.nbytes = 0

    def add(
        self, name: str, first: bool, last: bool, data: bytes
    ) -> list[tuple[str, bytes]] | None:
        """Take a chunk, perhaps a file's `first`. After the `last`, give names and contents."""
        if first or not self._files:
            self._files.append((str(name)[:255], bytearray()))
        self.nbytes += len(data)
        _check(self.nbytes, self._most)
        if len(self._files) > limits.MAX_CHANNELS:
            raise InputError(f"Those are too many files. Choose {limits.MAX_CHANNELS} at most.")
        self._files[-1][1].extend(data)
        return [(name, bytes(content)) for name, content in self._files] if last else None


def _check(size: int, limit: int) -> None:
    if size > limit:
        has, most = apart(size / 1e6, limit / 1e6)
        raise InputError(
            f"That is {has} MB, and the limit for this upload is {most} MB. Shorten it, export a "
            "recording as FLAC, or use `unweave separate`."
        )
