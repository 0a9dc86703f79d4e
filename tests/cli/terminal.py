"""Runs a command on a pseudo-terminal."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios

PATIENCE = 60


class Terminal:
    """The command's standard streams are the terminal, unless `options` say otherwise."""

    def __init__(self, command, columns=80, **options):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = subprocess.Popen(command, start_new_session=True, **streams | options)
        os.close(slave)
        self.output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        os.close(self.master)

    def read(self):
        """False once the command has closed the terminal."""
        assert select.select([self.master], [], [], PATIENCE)[0], self.output
        try:
            data = os.read(self.master, 65536)
        except OSError:
            return False
        self.output += data
        return bool(data)

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.output)):
            assert self.read(), self.output
        return found

    def finish(self):
        """The exit status."""
        while self.read():
            pass
        return self.process.wait()

    def screen(self):
        """The lines that are left to see, after carriage returns and erasures."""
        lines = []
        for written in self.output.decode().split("\n"):
            line = ""
            for stroke in written.split("\r"):
                text, erases, after = stroke.partition("\x1b[K")
                line = text + after if erases else text + line[len(text) :]
            lines.append(line)
        return [line for line in lines if line]
