"""What the tests of the whole program share."""
import json
import os
import pathlib
import subprocess
import tempfile
import unittest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("BENCHJIT_BUILD", SOURCE / "build"))
BENCHJIT = BUILD / "benchjit"
HOSTILE_NAME = "<b>&=1+1,|$(x)"


class CommandTest(unittest.TestCase):
    """Each test works in an empty folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def execute(self, *command, status=0, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=300, **options)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def benchjit(self, *arguments, **options):
        return self.execute(BENCHJIT, *arguments, **options)

    def report(self, *arguments, name="report.json", **options):
        self.benchjit(f"--json={name}", *arguments, **options)
        return self.load(name)

    def load(self, name):
        return json.loads((self.folder / name).read_text(encoding="utf-8"))

    def save(self, name, report):
        (self.folder / name).write_text(json.dumps(report), encoding="utf-8")
        return name

    def wrong_plugin(self):
        """The option for a backend that forgets the slope."""
        source = (SOURCE / "driver/plugins/example.c").read_text().replace("slope * x[i]", "x[i]")
        self.execute("cc", "-shared", "-fPIC", f"-I{SOURCE}/driver/plugins", "-xc", "-", "-o", "wrong.so", input=source)
        return "--backend=./wrong.so"
