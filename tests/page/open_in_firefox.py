"""Opens a report in headless Firefox, clicks each tab, and prints the views' text as JSON.

Debian has no geckodriver for Selenium, so this speaks Firefox's own protocol, Marionette.
"""
import json
import os
import pathlib
import socket
import subprocess
import sys
import time

PORT = 2828

VISIT_TABS = """
const finish = arguments[0], views = {};
addEventListener('error', (event) => finish({ error: event.message }));
async function settle() {
  do await new Promise((resume) => setTimeout(resume, 20));
  while (document.querySelector('[data-state=loading], [aria-busy]'));
}
(async () => {
  await settle();
  const tabs = () => document.querySelectorAll('[role=tab]');
  for (let i = 0; i < tabs().length; i++) {
    tabs()[i].click();
    await settle();
    views[tabs()[i].textContent] = document.getElementById('view').textContent;
  }
  finish(JSON.stringify(views));
})();
"""


def connect(browser):
    deadline = time.monotonic() + 120
    while browser.poll() is None and time.monotonic() < deadline:
        try:
            return socket.create_connection(("127.0.0.1", PORT), 120).makefile("rwb")
        except ConnectionRefusedError:
            time.sleep(0.1)
    sys.exit("Firefox did not start")


def receive(stream):
    length = b""
    while (byte := stream.read(1)) not in b":":
        length += byte
    return json.loads(stream.read(int(length)))


def call(stream, command, **parameters):
    message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
    stream.write(b"%d:%s" % (len(message), message))
    stream.flush()
    _, _, error, result = receive(stream)
    assert not error, error
    return result


def main():
    home = pathlib.Path("firefox-home").resolve()
    home.mkdir()
    browser = subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--profile", home],
                               env={**os.environ, "HOME": str(home)}, stdout=sys.stderr)
    try:
        stream = connect(browser)
        receive(stream)
        call(stream, "NewSession")
        call(stream, "Navigate", url=pathlib.Path(sys.argv[1]).resolve().as_uri())
        views = call(stream, "ExecuteAsyncScript", script=VISIT_TABS, args=[])["value"]
        assert isinstance(views, str), views
        print(views)
    finally:
        browser.terminate()
        browser.wait()


if __name__ == "__main__":
    main()
