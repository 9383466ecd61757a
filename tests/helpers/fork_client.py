"""Has fork_server.py run a command in this process's place. usage: fork_client.py SOCKET COMMAND [ARGUMENT...]"""

import marshal
import os
import signal
import socket
import sys

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    socket.send_fds(connection, [b"."], [0, 1, 2])
    connection.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd())))  # noqa: PTH109 (pathlib is slow)
    answers = connection.makefile()
    fork = int(answers.readline())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: os.kill(fork, number))
    status = answers.readline()
sys.exit(int(status) if status else f"{sys.argv[2]} was killed")
