"""Drives headless Chromium over its DevTools pipe. It opens local files, and resolves no name."""

import base64
import json
import os
import select
import subprocess

PATIENCE_S = 120
KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self, folder):
        self.process = subprocess.Popen(
            # It reads descriptor 3 and writes 4. Its sandbox does not start as root.
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "chromium", "--headless",
             "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars",
             f"--user-data-dir={folder}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0,
            env={**os.environ, "HOME": str(folder)})
        self.unread, self.calls, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE_S)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], "Chromium hangs"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path, scheme="light", width=1280, height=900):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        assert self.complaints() == []
        assert [sent["request"]["url"] for sent in self.heard("Network.requestWillBeSent")] == [
            path.as_uri()]

    def complaints(self):
        errors = [log for log in self.heard("Log.entryAdded") if log["entry"]["level"] == "error"]
        return errors + self.heard("Runtime.exceptionThrown", "Page.javascriptDialogOpening")

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def table(self, selector):
        """The rows of a table, each by column title."""
        titles = self.texts(f"{selector} th")
        cells = self.texts(f"{selector} tr:not(.details) > td")
        return [dict(zip(titles, cells[first:])) for first in range(0, len(cells), len(titles))]

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for phase in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=phase, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def tab_to(self, selector, text=""):
        """Presses Tab until the focus is on such an element."""
        for _ in range(200):
            self.press("Tab")
            if self.evaluate(f"document.activeElement.matches({json.dumps(selector)}) && "
                             f"document.activeElement.textContent.includes({json.dumps(text)})"):
                return
        raise AssertionError(f"the keyboard does not reach {selector} {text}")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
