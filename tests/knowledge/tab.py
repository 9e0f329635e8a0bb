"""A tab of headless Chromium that takes keys and taps, through a pipe of its DevTools protocol."""

import json
import os
import shutil
import subprocess

import pytest


class Tab:
    def __init__(self, folder):
        program = shutil.which("chromium") or shutil.which("google-chrome")
        if program is None:
            pytest.skip("needs Chromium")
        flags = ["--headless", "--disable-gpu", "--remote-debugging-pipe"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--user-data-dir={folder}", *["--no-sandbox"] * (os.geteuid() == 0)]
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1',
            "sh",
            program,
            *flags,
        ]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.session, self.unread, self.errors = {}, b"", []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")
        self.send("Runtime.enable")

    def close(self):
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0', timeout=60)

    def send(self, method, until=None, **parameters):
        """The answer, once the event ``until`` has come too."""
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        answer = None
        while answer is None or until:
            while b"\0" not in self.unread:
                more = self.process.stdout.read1()
                assert more, "Chromium has ended"
                self.unread += more
            line, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(line)
            assert "error" not in message, message
            answer = message.get("result", answer)
            until = None if message.get("method") == until else until
            self.errors += [message] * (message.get("method") == "Runtime.exceptionThrown")
        return answer

    def open(self, file, fragment="", width=1200, height=800):
        size = {"width": width, "height": height, "mobile": width < 700}
        self.send("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1)
        for url in ("about:blank", file.as_uri() + fragment):
            self.send("Page.navigate", "Page.loadEventFired", url=url)

    def __call__(self, script):
        found = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in found, found
        assert not self.errors
        return found["result"].get("value")

    def each(self, selector, script="e.textContent"):
        return self(f"[...document.querySelectorAll({selector!r})].map((e) => {script})")

    def type(self, selector, text):
        self.each(selector, "(e.focus(), e.select())")
        self.send("Input.insertText", text=text)

    def enter(self):
        for type in ("keyDown", "keyUp"):
            self.send(
                "Input.dispatchKeyEvent",
                type=type,
                key="Enter",
                text="\r",
                windowsVirtualKeyCode=13,
            )

    def navigating(self, action):
        self("window.arrived = new Promise((done) => onhashchange = () => done()), 0")
        action()
        self("arrived")

    def tap(self, selector):
        box = self.each(selector, "e.getBoundingClientRect().toJSON()")[-1]
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for type in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=type, **place, button="left", clickCount=1)
