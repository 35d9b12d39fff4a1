"""Runs the README's commands as they are written, and follows the manual's links."""

import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class ReadmeTest(unittest.TestCase):
    def test_each_command_prints_its_result(self):
        commands = re.findall(r"```sh\n(.*?)\n```", (ROOT / "README.md").read_text(), re.DOTALL)
        self.assertEqual(commands.pop(), "scripts/test")  # which is running this
        wanted = [r"(?s)Chen Wei .* Research .*Joiner hash inner.*master: d", r"\n +20 \| +3\n", r"\| 8 +\|"]
        self.assertEqual(len(commands), len(wanted))
        for command, pattern in zip(commands, wanted, strict=True):
            with self.subTest(command):
                done = subprocess.run(["bash", "-c", command], cwd=ROOT, capture_output=True, text=True, check=False)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertRegex(done.stdout, pattern)

    def test_links_lead_to_files(self):
        for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
            for target in re.findall(r"\]\(([\w./-]+\.md)", page.read_text()):
                self.assertTrue((page.parent / target).is_file(), f"{page.name} links to {target}")


if __name__ == "__main__":
    unittest.main()
