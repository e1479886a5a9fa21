"""The process in which one student's code runs: IPython, without a kernel's start-up time."""

import base64
import io
import json
import multiprocessing
import os
import re
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

MAX_TEXT, MAX_PICTURES, MAX_OUTPUTS, MAX_FILE = 20_000, 5_000_000, 100, 200_000_000  # the first three are per cell
CHECK = "<check>"
CASE = "_case"  # a hidden test keeps in this variable the kind of case that it is trying, in words for the student
SCRIPT_MAGICS = ("bash", "cmd", "python", "python3", "script", "sh")


class Outputs(io.TextIOBase):
    """Keeps the start of a cell's output. Printing too much is not a wrong answer."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.take()

    def take(self) -> list[dict[str, Any]]:
        kept = getattr(self, "kept", [])
        if kept and self.cut:
            kept.append({"output_type": "stream", "name": "stdout", "text": "\n[The rest was cut.]\n"})
        self.kept: list[dict[str, Any]] = []
        self.text, self.pictures = MAX_TEXT, MAX_PICTURES
        self.cut: bool = False
        return kept

    def write(self, text: str) -> int:
        if shown := text[: self.text]:
            if not self.kept or self.kept[-1]["output_type"] != "stream":
                self.kept.append({"output_type": "stream", "name": "stdout", "text": ""})
            self.kept[-1]["text"] += shown
            self.text -= len(shown)
        self.cut |= len(shown) < len(text)
        return len(text)

    def show(self, data: dict[str, Any]) -> None:
        """Only pictures and plain text are kept, so that a marker's browser runs nothing."""
        kind = next((kind for kind in ("image/png", "image/jpeg") if kind in data), None)
        if kind is None:
            self.write(f"{data.get('text/markdown', data.get('text/plain', ''))}\n")
            return
        picture = base64.b64encode(data[kind]).decode() if isinstance(data[kind], bytes) else str(data[kind])
        self.pictures -= len(picture)
        if self.pictures > 0 and len(self.kept) < MAX_OUTPUTS:
            self.kept.append({"output_type": "display_data", "data": {kind: picture}, "metadata": {}})
        else:
            self.cut = True


OUTPUTS = Outputs()


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        OUTPUTS.show(data)


class LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        OUTPUTS.show(format_dict)


class Shell(InteractiveShell):
    def system(self, cmd: str, *args: Any, **kwargs: Any) -> None:
        """`!pip install` and `%pip` would change the environment in which everybody else is marked."""
        print("[Shell commands are not run in marking.]")

    getoutput = system

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return self.system(cell) if magic_name in SCRIPT_MAGICS else super().run_cell_magic(magic_name, line, cell)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        """Keep a cell's first error, and go on. A line that suits only the student's machine must not lose the rest."""
        await super().run_code(code_obj, None if result and result.error_in_exec else result, async_=async_)
        return False

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        pass  # `describe` reports errors

    showsyntaxerror = showtraceback


def serve(pipe: Connection, folder: str) -> None:
    """Run each (mode, source) that arrives, and send back its outputs and its error."""
    _confine(folder)
    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell.instance(config=config, ipython_dir=folder, displayhook_class=LastValue, display_pub_class=Publisher)
    shell.enable_matplotlib()
    builtin, given = set(shell.user_ns), dict[str, Any]()
    pipe.send_bytes(b"{}")
    while True:
        mode, source = pipe.recv()
        sys.stdout = sys.stderr = OUTPUTS
        if mode == "check":
            error = _check(source, shell.user_ns, given)
        else:
            result = shell.run_cell(source)
            error = result.error_before_exec or result.error_in_exec
        if mode == "preamble":
            given = {name: value for name, value in shell.user_ns.items() if name not in builtin}
        case = shell.user_ns.get(CASE) if mode == "check" else None
        reply = {"outputs": OUTPUTS.take(), "error": None if error is None else describe(error, source, case)}
        pipe.send_bytes(json.dumps(reply).encode())


def _confine(folder: str) -> None:
    os.chdir(folder)
    os.environ["PIP_NO_INDEX"] = "1"  # for a pip that is started from Python
    multiprocessing.set_start_method(None, force=True)  # a student's pool starts as it would in their notebook
    sys.path.insert(0, folder)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the marker's Ctrl-C must not look like a student's error
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE, MAX_FILE))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _check(source: str, variables: dict[str, Any], given: dict[str, Any]) -> BaseException | None:
    """A check sees `close`, `delta` and the rest as they were given, even if the student has reused those names."""
    variables.pop(CASE, None)
    before = variables | given
    scope = dict(before)
    try:
        exec(compile(Shell.instance().transform_cell(source), CHECK, "exec"), scope)
    except BaseException as error:
        return error
    finally:
        variables.update({name: value for name, value in scope.items() if before.get(name, scope) is not value})
    return None


def describe(error: BaseException, source: str, case: object) -> dict[str, Any]:
    """The error in full for the marker, and as `hint` what a student may be told of it."""
    frames = traceback.extract_tb(error.__traceback__)
    name, message = type(error).__name__, "".join(traceback.format_exception_only(error)).strip()[-400:]
    line = next((frame.lineno or 0 for frame in frames if frame.filename == CHECK), 0)
    marks = re.findall("(BEGIN|END) HIDDEN TESTS", "\n".join(source.lstrip("\n").split("\n")[:line]))
    ours = (CHECK, "checks.py", "contextlib.py", "shell.py")
    if isinstance(error, AssertionError) and all(os.path.basename(frame.filename) in ours for frame in frames):
        hint = str(error)[:400] or "A check failed."
    elif isinstance(error, EOFError):
        hint = "The code waits for input(), and nobody is there to type."
    elif isinstance(error, SystemExit):
        hint = "The code calls exit()."
    elif marks[-1:] == ["BEGIN"]:  # the message could quote a hidden case
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        hint = f"The code raised {kind.__name__} on a further case."
    else:
        hint = message
    if case and marks[-1:] == ["BEGIN"]:
        hint += f" The case: {case}."
    trace = [entry[:2000] for entry in traceback.format_list(frames[1:][-8:])]
    return {"ename": name, "evalue": str(error)[:2000], "traceback": [*trace, message], "hint": hint}
