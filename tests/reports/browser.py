"""Headless Chromium with no network, driven over its DevTools pipe."""
import base64
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Browser:
    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, "--headless", "--no-sandbox",
             "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe", "--disable-background-networking",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        self.session = {}
        self.call("Browser.close")
        self.process.communicate(timeout=60)
        self.profile.cleanup()

    def receive(self) -> dict:
        while b"\0" not in self.unread:
            piece = self.process.stdout.read1(1 << 20)
            if not piece:
                raise EOFError("Chromium ended")
            self.unread += piece
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method: str, **parameters) -> dict:
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": parameters} | self.session).encode()
                                 + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            continue
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    def seen(self, method: str) -> list[dict]:
        """The events of that name since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path: Path, scheme: str = "light", size: tuple[int, int] = (1400, 900), fragment: str = ""):
        self.call("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1], deviceScaleFactor=1,
                  mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for url in "about:blank", path.as_uri() + fragment:
            self.events.clear()
            self.call("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self.receive()

    def evaluate(self, expression: str):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in result:
            raise RuntimeError(result)
        return result["result"].get("value")

    def each(self, selector: str, expression: str = "node.textContent") -> list:
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => {expression})")

    def press(self, *keys: str):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text,
                      windowsVirtualKeyCode={"Tab": 9, "Enter": 13, "Escape": 27}.get(key, 0))
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def screenshot(self, path: Path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
