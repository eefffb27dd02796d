"""Run Python, and `accelerate launch`, as a user does."""

import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def python(*argv, env=None, cwd=None, status=0, program=sys.executable):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests"), **(env or {})}
    command = [program, *map(str, argv)]
    done = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=1500)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def launch_two(*argv, env=None, cwd=None):
    """Launch two CPU processes. `--cpu` would give a world of one."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = f"--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port {port}"
    environment = {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", **(env or {})}
    return python("-m", "accelerate.commands.launch", *flags.split(), *argv, env=environment, cwd=cwd)
