"""The one error that users are meant to read."""


class InputError(ValueError):
    """Input that Unweave cannot use. The message names the cause and the remedy.

    `setting` names the argument or field at fault, so that a form can show the message beside it.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting
