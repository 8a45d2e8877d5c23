"""The command in a real terminal."""

import os
import pty
import select

from conftest import LAKEWAY


class Terminal:
    def __init__(self, project, *arguments):
        self._pid, self._screen = pty.fork()
        if not self._pid:
            os.chdir(project.path)
            os.execv(LAKEWAY, [LAKEWAY, *arguments])

    def read(self, until="(lakeway) "):
        text = b""
        while until.encode() not in text:
            assert select.select([self._screen], [], [], 60)[0], text
            text += os.read(self._screen, 4096)
        return text.decode()

    def type(self, line, until="(lakeway) "):
        os.write(self._screen, line.encode() + b"\r")
        return self.read(until)

    def press(self, key):
        os.write(self._screen, key)

    def status(self):
        try:
            while os.read(self._screen, 4096):
                pass
        except OSError:
            os.close(self._screen)
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
