"""Set up .venv if need be, then open the explorer or run the tests.

python dev.py explore [arguments for unweave-explorer]
python dev.py test [arguments for pytest]
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")
COMMANDS = {"explore": (".", "unweave-explorer"), "test": (".[test]", "pytest")}


def set_up(step: list, remedy: str) -> None:
    if subprocess.call(step, cwd=ROOT):
        sys.exit(f"The set-up failed. {remedy}")


def install(requirement: str) -> None:
    """Install the project, unless that was done here for this pyproject.toml."""
    state = f"{ROOT} {requirement}".encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(state).hexdigest()[:16]}"
    if stamp.exists() and PYTHON.exists():
        return
    print(f"Installing Unweave into {VENV}. This takes a minute or two, once.", flush=True)
    if not (PYTHON.exists() and any(SCRIPTS.glob("pip*"))):
        set_up([sys.executable, "-m", "venv", VENV], "On Debian or Ubuntu, install python3-venv.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    set_up([*pip, "--editable", requirement], "Check the connection, or delete .venv, and retry.")
    stamp.touch()


def main(arguments: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this is what tells people)
        sys.exit("Unweave needs Python 3.11 or newer. Run this script with one.")
    if not arguments or arguments[0] not in COMMANDS:
        print(__doc__)
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    requirement, program = COMMANDS[arguments[0]]
    install(requirement)
    command = [SCRIPTS / program, *arguments[1:]]
    if program == "pytest":
        os.chdir(ROOT)
    if os.name != "nt":
        os.execv(command[0], command)  # so that stopping this process stops the program
    signal.signal(signal.SIGINT, lambda *_: None)  # the program gets Ctrl-C too, and answers it
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
