"""Installs Tenon in each way, away from the checkout, and runs the example join in the shell and through isql.

The test of the .deb installs and removes the real package, so it needs root or sudo, and refuses to replace a tenon.
"""

import os
import re
import shutil
import subprocess
import unittest
import zipfile
from pathlib import Path
from unittest.mock import patch

from tests.support.programs import BUILD, ScratchTest

ROOT = Path(__file__).resolve().parents[2]
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done.stdout


class PackagesTest(ScratchTest):
    @classmethod
    def setUpClass(cls):
        output_of(ROOT / "scripts/package")

    def package(self, pattern):
        (found,) = (BUILD / "packages").glob(pattern)
        return found

    def check_installation(self, prefix, registers=True):
        tenon = prefix / "bin/tenon"
        shutil.copytree(prefix / "share/doc/tenon/examples", "examples")
        os.chdir("examples")
        self.enterContext(patch.dict(os.environ, HOME=str(self.folder), ODBCINI=str(self.folder / ".odbc.ini")))
        self.assertRegex(output_of(tenon, "example.tenon", "-f", "join.sql"), r"Chen Wei .* Research")
        if registers:
            output_of(tenon, "odbc", "install")
        join = "SELECT ename, dname FROM emp JOIN dept USING (deptno)\n"
        self.assertRegex(
            output_of("isql", "-b", "-k", "Driver=Tenon;Catalog=example.tenon", input=join), r"Chen Wei.*Research"
        )
        for file in (tenon, prefix / "lib/libtenonodbc.so"):
            self.assertNotIn(str(ROOT), output_of("ldd", file) + output_of("readelf", "-d", file))

    def test_the_deb(self):
        self.assertIsNone(shutil.which("tenon"), "a tenon is installed already")
        self.addCleanup(output_of, *AS_ROOT, "dpkg", "--purge", "tenon")
        # Debian's container images leave documentation out.
        output_of(*AS_ROOT, "dpkg", "--path-include=/usr/share/*", "--install", self.package("*.deb"))
        self.check_installation(Path("/usr"), registers=False)
        output_of("systemd-analyze", "verify", "/usr/lib/systemd/system/tenon.service")
        manual = output_of("groff", "-man", "-Tascii", "-P-cbou", "/usr/share/man/man1/tenon.1")
        for command in ([], ["serve"], ["run"], ["test"], ["apply"], ["odbc", "install"]):
            for flag in re.findall(r"--[a-z-]+", output_of("tenon", *command, "--help")):
                self.assertIn(flag, manual)
        completion = "source /usr/share/bash-completion/completions/tenon; COMP_WORDS=(tenon serve --ht); COMP_CWORD=2"
        self.assertEqual(
            output_of("bash", "-c", completion + '; _tenon tenon; echo "${COMPREPLY[@]}"'), "--http-port\n"
        )
        output_of(*AS_ROOT, "dpkg", "--remove", "tenon")
        self.assertNotIn("Tenon", Path("/etc/odbcinst.ini").read_text())

    def test_the_tarball_can_be_moved(self):
        output_of("tar", "xf", self.package("*.tar.gz"))
        prefix = next(self.folder.glob("tenon-*")).rename(self.folder / "moved here")
        self.check_installation(prefix)
        system = set(re.findall(r"(lib[\w+]+)\.so\S* => /(?:usr/)?lib", output_of("ldd", prefix / "bin/tenon")))
        self.assertLessEqual(system, {"libc", "libm", "libgcc_s", "libstdc++", "libssl", "libcrypto"})

    def test_a_clone_is_built_installed_and_removed(self):
        output_of("git", "clone", "--quiet", ROOT.as_uri(), "clone")
        self.assertRegex(output_of("clone/scripts/run"), r"Chen Wei .* Research")
        output_of("cmake", "--install", "clone/build/release", "--prefix", self.folder / "prefix")
        shutil.rmtree("clone")
        self.check_installation(self.folder / "prefix")

    def test_the_zip_holds_the_windows_driver(self):
        with zipfile.ZipFile(self.package("*.zip")) as archive:
            files = {Path(name).name: archive.read(name) for name in archive.namelist()}
        self.assertEqual(files["tenonodbc.dll"], (ROOT / "build/windows/bin/tenonodbc.dll").read_bytes())
        self.assertIn(b"regsvr32", files["README.md"])


if __name__ == "__main__":
    unittest.main()
