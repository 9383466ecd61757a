"""Runs Python programs in forks of one process that has imported their libraries, which saves each some five seconds.

`stand_ins()` is a folder to put first on PATH. Its `python`, `torchrun` and `fairseq-*` hand their arguments, streams
and environment to the server (see fork_client.py), so the commands of a shell script are forked too. The server never
imports our plugin: a stock command is stock until it reads its --user-dir.
"""

import atexit
import functools
import gc
import importlib
import logging
import marshal
import os
import runpy
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from hydra_memory import remember_configurations

BIN = Path(sys.executable).parent
STOCK_LIBRARIES = ["fairseq", "torch._dynamo", "sacremoses", "scipy.linalg", "pydantic.main"]
OUR_LIBRARIES = ["h5py", "pandas", "scipy.stats", "sklearn.linear_model", "sklearn.metrics", "matplotlib.figure"]
# Importing fairseq sends all logging to standard error, unless it has been set up before. These do not get there first.
LOGGING_AS_FAIRSEQ_DOES = ("fairseq-generate", "fairseq-interactive")


@functools.cache
def stand_ins():
    """Starts the server, which ends with this process."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    address = str(folder / "socket")
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, __file__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
    atexit.register(server.communicate)
    client = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fork_client.py")), address]
    for name in ["python", "torchrun", *(script.name for script in BIN.glob("fairseq-*"))]:
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([*client, name])} "$@"\n')
        (folder / name).chmod(0o700)
    return folder


def _serve(listener):
    remember_configurations()
    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        _, streams, *_ = socket.recv_fds(connection, 1, 3)
        with connection.makefile("rb") as request:
            command, environment, folder = marshal.load(request)
        _preload(ours=command[0] == "python" or command[0].startswith("fairseq-neurons"))
        if os.fork() == 0:
            listener.close()
            connection.sendall(b"%d\n" % os.getpid())
            _take_over(streams, environment, folder)
            connection.sendall(b"%d\n" % _exit_status_of(command))
            os._exit(0)
        connection.close()
        for stream in streams:
            os.close(stream)
    os.killpg(os.getpid(), signal.SIGKILL)  # our own session: this process and the forks that are left


def _reap(*_):
    """Only so does the forks' processor time count as the tests'."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


@functools.cache
def _preload(ours):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # a library may wait for a process of its own
    for name in STOCK_LIBRARIES + (OUR_LIBRARIES if ours else []):
        importlib.import_module(name)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    gc.freeze()  # or every fork's first collection would copy all these objects


def _take_over(streams, environment, folder):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.modules["numpy"].random.seed()  # as in a new process
    sys.modules["torch"].seed()
    atexit._clear()


def _exit_status_of(command):
    try:
        _run(command)
        status = 0
    except SystemExit as stop:
        status = stop.code or 0
        if not isinstance(status, int):
            sys.stderr.write(f"{status}\n")
            status = 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def _run(command):
    name, *arguments = command
    if name not in LOGGING_AS_FAIRSEQ_DOES:
        logging.root.handlers.clear()
        logging.root.setLevel(logging.WARNING)
    match arguments if name == "python" else [str(BIN / name), *arguments]:
        case ["-c", code, *rest]:
            sys.argv, sys.path[0] = ["-c", *rest], ""
            main = sys.modules["__main__"] = type(sys)("__main__")
            exec(code, vars(main))
        case ["-", *rest]:
            _run(["python", "-c", sys.stdin.read(), *rest])
        case ["-m", module, *rest]:
            sys.argv, sys.path[0] = ["-m", *rest], str(Path.cwd())
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *rest]:
            sys.argv, sys.path[0] = [script, *rest], str(Path(script).resolve().parent)
            runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
