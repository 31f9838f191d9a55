"""What the tests of the whole program share."""
import json
import os
import pathlib
import pty
import re
import subprocess
import tempfile
import unittest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("BENCHJIT_BUILD", SOURCE / "build"))
BENCHJIT = BUILD / "benchjit"
BENCHDNN = SOURCE.parent / "shared/benchdnn"
HOSTILE_NAME = "<b>&=1+1,|$(x)"
TOO_LARGE = "1000000x1000000x16:1"
TWO_CPUS = len(os.sched_getaffinity(0)) > 1
HAS_AVX = " avx " in pathlib.Path("/proc/cpuinfo").read_text()


def environment(**variables):
    return {**{name: value for name, value in os.environ.items() if not name.startswith("OMP_")}, **variables}


def run_at_terminal(command, folder=None, **variables):
    """Its `stdout` is what stays on the screen, once the line of progress has been erased."""
    ours, theirs = pty.openpty()
    text = b""
    variables = environment(**{"TERM": "xterm", "NO_COLOR": "", **variables})
    with subprocess.Popen(command, cwd=folder, stdout=theirs, stderr=theirs, env=variables) as process:
        os.close(theirs)
        try:
            while piece := os.read(ours, 65536):
                text += piece
        except OSError:  # How a terminal says that its other end is closed.
            pass
    os.close(ours)
    screen = re.sub(r".*\r\x1b\[K", "", text.decode().replace("\r\n", "\n"))
    return subprocess.CompletedProcess(command, process.returncode, screen)


def repro_lines(text):
    return [line.split("__REPRO: ", 1)[1] for line in text.splitlines() if "__REPRO: " in line]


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

    def listed(self, *arguments):
        return repro_lines(self.benchjit("--mode=L", *arguments).stdout)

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


class PeerTest(CommandTest):
    def require(self, name):
        backends = json.loads(self.benchjit("info", "--json=-").stdout)["backends"]
        [state] = [backend for backend in backends if backend["name"] == name]
        if not state["found"]:
            raise unittest.SkipTest(state["reason"])
