"""Uploads arrive in chunks, so that their size is limited here and not by the page."""

from base64 import b64decode

from unweave import limits
from unweave.errors import InputError


class Inbox:
    """Collects the files that a visitor chose together."""

    def __init__(self) -> None:
        self._files: list[tuple[str, bytearray]] = []

    def add(
        self, name: str, index: int, offset: int, data: str, total: int, last: bool
    ) -> list[tuple[str, bytes]] | None:
        """Take a Base64 chunk of file number `index`. After the last, return names and contents."""
        files, self._files = self._files if index or offset else [], []
        if not offset:
            files.append((str(name)[:255], bytearray()))
        if not files:
            raise InputError("The upload was interrupted. Try again.")
        files[-1][1].extend(b64decode(data))
        size = max(total, sum(len(content) for _, content in files))
        if size > limits.MAX_UPLOAD_BYTES:
            raise InputError(
                f"That is {size / 1e6:.0f} MB, and the limit for an upload is "
                f"{limits.MAX_UPLOAD_BYTES / 1e6:.0f} MB. Shorten it, or export it as FLAC."
            )
        if len(files) > limits.MAX_CHANNELS:
            raise InputError(f"Those are too many files. Choose {limits.MAX_CHANNELS} at most.")
        if last:
            return [(name, bytes(content)) for name, content in files]
        self._files = files
        return None
