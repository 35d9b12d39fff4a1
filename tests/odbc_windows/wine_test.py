"""Cross-builds the Windows driver, and runs its tests under Wine against a real `tenon serve`."""

import os
import subprocess
import unittest
from pathlib import Path

from tests.odbc_driver.secure_service import SecureServiceTest
from tests.support.programs import BUILD

PROJECT = Path(__file__).resolve().parents[2] / "odbc_driver" / "windows"
WINDOWS_BUILD = BUILD.parent / "windows"


class WineTest(SecureServiceTest):
    def succeed(self, *command: str | Path) -> str:
        # A file, because Wine's server would hold a pipe open.
        log = self.folder / "output"
        with log.open("w") as output:
            status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        text = log.read_text(errors="replace")
        self.assertEqual(status, 0, text)
        return text

    def test_the_dll(self) -> None:
        self.succeed("cmake", "-S", PROJECT, "-B", WINDOWS_BUILD, "-G", "Ninja")
        self.succeed("cmake", "--build", WINDOWS_BUILD, "--target", "driver_tests")
        self.serve_securely()
        os.environ.update(
            WINEPREFIX=str(self.folder / "wine"),
            WINEDEBUG="-all",
            WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=",
            LC_ALL="C.UTF-8",
            TENON_PORT=str(self.port),
            TENON_KEYS=f"Server=localhost;Port={self.port};UID=ada;PWD={{a;da}}}}fi}};SSLMode=verify-full;SSLRootCert=ca.pem",
        )
        self.addCleanup(subprocess.call, ["wineserver", "--wait"])
        self.addCleanup(subprocess.call, ["wineserver", "--kill"])  # the one of this prefix
        # With this driver, dialogs work and need no display.
        self.succeed("wine", "reg", "add", r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null")
        self.succeed("wineserver", "--wait")
        self.succeed("wine", "regsvr32", "/s", WINDOWS_BUILD / "bin" / "tenonodbc.dll")
        print(self.succeed("wine", WINDOWS_BUILD / "bin" / "driver_tests.exe", "~[private]"))
        # Those tests keep the data source "team" and remove "typed". Wine lists them for the machine.
        listed = self.succeed("wine", "reg", "query", r"HKLM\Software\ODBC\ODBC.INI", "/s")
        self.assertRegex(listed, r"(?s)team +REG_SZ +Tenon.*tenonodbc\.dll")
        self.assertNotIn("typed", listed)


if __name__ == "__main__":
    unittest.main()
