"""What Inference Endpoints runs. The package nkt_hf and its requirements lie beside this file.

The service's own server needs other versions of Transformers and torch than nkt_hf does. So this file imports neither:
the model runs in a child process, whose libraries are installed in a virtual environment.
"""

import json
import os
import subprocess
import sys
import threading
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_PACKAGE = Path(__file__).absolute().with_name("nkt_hf.zip")
_REQUIREMENTS = _PACKAGE.with_name("nkt_hf_requirements.txt")


class EndpointHandler:
    """Passes each request to `nkt_hf.serving.endpoint` as a line of JSON, and returns the line that it answers."""

    def __init__(self, path: str = "") -> None:
        self._folder = TemporaryDirectory(prefix="nkt-libraries-")
        self._command = [_python(Path(self._folder.name)), "-P", "-m", "nkt_hf.serving.endpoint", str(path)]
        self._lock = threading.Lock()
        self._start()

    def __call__(self, data: dict[str, Any]) -> Any:
        with self._lock:
            if self._child.poll() is not None:
                self._start()
            print(json.dumps(data), file=self._child.stdin, flush=True)
            return self._answer()

    def _start(self) -> None:
        env = os.environ | {"PYTHONPATH": str(_PACKAGE)}
        self._child = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)
        self._answer()  # The first line says that the model is loaded.

    def _answer(self) -> Any:
        assert self._child.stdout
        line = self._child.stdout.readline()
        if not line:
            raise RuntimeError(f"The model's process ended with status {self._child.wait()}. The log has the cause.")
        answer = json.loads(line)
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer


def _python(folder: Path) -> str:
    """Return this Python if it meets the requirements. Otherwise, install them in a new environment in `folder`."""
    pip, install = [sys.executable, "-m", "pip"], ["install", "--no-cache-dir", "-r", str(_REQUIREMENTS)]
    trial = subprocess.run([*pip, *install, "--dry-run", "--no-index", "--isolated"], capture_output=True, text=True)
    if trial.returncode == 0 and "Would install" not in trial.stdout:
        return sys.executable
    venv.create(folder, symlinks=True)  # Without pip, since the service's image has no ensurepip.
    python = str(folder / "bin/python")
    subprocess.run([*pip, "--python", python, *install], check=True)
    return python
