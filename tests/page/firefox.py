"""Headless Firefox behind Selenium's interface.

Debian has no geckodriver, so this passes Selenium's commands on in Firefox's own protocol,
Marionette, which has the same ones under other names.
"""
import json
import os
import pathlib
import socket
import subprocess
import sys
import time

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.remote.command import Command

PREFERENCES = {
    "marionette.port": 0,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "app.shield.optoutstudies.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "general.smoothScroll": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "nimbus.rollouts.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}

COMMANDS = {
    Command.CLICK_ELEMENT: "ElementClick",
    Command.FIND_CHILD_ELEMENT: "FindElement",
    Command.FIND_CHILD_ELEMENTS: "FindElements",
    Command.FIND_ELEMENT: "FindElement",
    Command.FIND_ELEMENTS: "FindElements",
    Command.GET: "Navigate",
    Command.GET_CURRENT_URL: "GetCurrentURL",
    Command.GET_ELEMENT_RECT: "GetElementRect",
    Command.GET_ELEMENT_TEXT: "GetElementText",
    Command.GET_ELEMENT_VALUE_OF_CSS_PROPERTY: "GetElementCSSValue",
    Command.GET_TITLE: "GetTitle",
    Command.GO_BACK: "Back",
    Command.GO_FORWARD: "Forward",
    Command.NEW_SESSION: "NewSession",
    Command.SCREENSHOT: "TakeScreenshot",
    Command.SEND_KEYS_TO_ELEMENT: "ElementSendKeys",
    Command.SET_WINDOW_RECT: "SetWindowRect",
    Command.W3C_ACTIONS: "PerformActions",
    Command.W3C_EXECUTE_SCRIPT: "ExecuteScript",
}

# Errors of the page, and not of Firefox itself.
TAKE_ERRORS = """
const errors = Services.console.getMessageArray().filter((each) =>
  each instanceof Ci.nsIScriptError && each.flags === each.errorFlag &&
  /^(file|data)(:|$)/.test(each.sourceName));
Services.console.reset();
return errors.map((each) => each.errorMessage);
"""


class Marionette:
    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), 120).makefile("rwb")
        self.receive()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) not in b":":
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(error["message"])
        return result["value"] if isinstance(result, dict) and set(result) == {"value"} else result

    def execute(self, command, parameters):
        """What Selenium calls."""
        if command == Command.NEW_SESSION:
            parameters = {}
        elif command == Command.SCREENSHOT:
            parameters = {"full": False}
        elif command in (Command.FIND_CHILD_ELEMENT, Command.FIND_CHILD_ELEMENTS):
            parameters = {**parameters, "element": parameters["id"]}
        return {"value": self.call(f"WebDriver:{COMMANDS[command]}", **parameters)}


class Firefox(webdriver.Remote):
    def __init__(self):
        home = pathlib.Path("firefox-home").resolve()
        home.mkdir()
        (home / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        environment = {"HOME": str(home), "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1",
                       "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
                       "MOZ_HEADLESS_WIDTH": "1920", "MOZ_HEADLESS_HEIGHT": "1200"}
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--profile", home],
            env={**os.environ, **environment}, stdout=sys.stderr)
        try:
            self.marionette = Marionette(self.wait_for_port(home / "MarionetteActivePort"))
            super().__init__(self.marionette, options=webdriver.FirefoxOptions())
        except BaseException:
            self.quit()
            raise
        # Otherwise Selenium would look for a file to upload in whatever is typed.
        self._is_remote = False

    def wait_for_port(self, file):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            if file.exists() and (port := file.read_text()):
                return int(port)
            time.sleep(0.05)
        raise WebDriverException("Firefox did not start")

    def execute_privileged(self, script, *arguments):
        self.marionette.call("Marionette:SetContext", value="chrome")
        try:
            return self.execute_script(script, *arguments)
        finally:
            self.marionette.call("Marionette:SetContext", value="content")

    def take_errors(self):
        return self.execute_privileged(TAKE_ERRORS)

    def prefer_scheme(self, scheme):
        self.execute_privileged(
            "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', "
            "arguments[0])", ["dark", "light"].index(scheme))

    def quit(self):
        self.process.terminate()
        self.process.wait()
