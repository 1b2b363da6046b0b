"""The one error that users are meant to read."""

from numbers import Integral


class InputError(ValueError):
    """Input that Unweave cannot use. The message names the cause and the remedy.

    `setting` names the argument or field at fault, so that a form can show the message beside it.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


def check_whole_number(value: object, least: int, most: int, what: str, setting: str) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"{what} is {value!r:.40}. Give a whole number from {least} to {most}.", setting
        )
    return int(value)


def apart(value: float, limit: float, digits: int = 0) -> tuple[str, str]:
    """A value and the limit that it breaks, with as many digits as it takes to tell them apart."""
    while digits < 9 and round(value, digits) == round(limit, digits):
        digits += 1
    return f"{value:.{digits}f}", f"{limit:.{digits}f}"
