"""Debian's Chromium, without a window."""

from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service


def start_chromium(downloads: Path) -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    # Only loopback resolves, so a page that needed anything from outside would fail.
    resolver = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for flag in ("--headless=new", "--no-sandbox", "--no-proxy-server", "--window-size=1280,900", resolver):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
