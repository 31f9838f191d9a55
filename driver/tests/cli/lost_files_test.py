"""No report or input is lost, whatever becomes of the streams and the run."""
import json
import os
import signal
import subprocess
import time

from command_line import BENCHJIT, SOURCE, CommandTest


class LostFiles(CommandTest):
    def test_closed_streams_leave_the_report_clean(self):
        for closing in (">&-", "2>&-", "<&- >&- 2>&-"):
            self.execute("bash", "-c", f'"$0" --json=c.json --impl=x 7:1 --impl= 8:1 {closing}', BENCHJIT)
            self.assertEqual(self.load("c.json")["summary"]["passed"], 1)
        self.execute("bash", "-c", '"$0" info >&-', BENCHJIT, status=2)

    def test_text_that_cant_be_written_costs_no_report(self):
        self.execute("bash", "-c", '"$0" --json=c.json 8:1 >/dev/full', BENCHJIT, status=2)
        self.assertEqual(self.load("c.json")["summary"]["passed"], 1)

    def test_a_report_never_replaces_a_batch_file(self):
        (self.folder / "outer").write_text("--batch=inner")
        (self.folder / "inner").write_text("8:1")
        for name in ("outer", "./inner"):
            self.assertIn("would replace", self.benchjit("--batch=outer", f"--json={name}", status=2).stderr)
        self.assertEqual((self.folder / "inner").read_text(), "8:1")

    def test_a_run_whose_reader_has_stalled_still_answers_a_signal(self):
        for number in (signal.SIGKILL, signal.SIGTERM):
            command = [BENCHJIT, "--json=r.json", "--mode=L", "--repeats-per-prb=100000", "9:1"]
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
                run.stdout.readline()
                time.sleep(0.1)
                run.send_signal(number)
                self.assertEqual(run.wait(timeout=60), -number)
            self.assertEqual(os.listdir(self.folder), [] if number == signal.SIGKILL else ["r.json"])
        self.assertFalse(self.load("r.json")["summary"]["complete"])

    def test_a_report_of_each_release_opens_whole(self):
        for version, timed, added in [("0_1_0", "2x3:1x3", {"skips": {"not this shape": 1}}), ("0_2_0", "2x9", {})]:
            released = SOURCE / f"driver/tests/cli/report_{version}.json"
            expected = json.loads(released.read_text())
            expected["summary"].update(added, mistrusted=0)
            self.assertEqual(json.loads(self.benchjit("merge", released, status=1).stdout), expected)
            for format_name in ("html", "markdown", "junit", "csv", "gbench"):
                self.assertIn(timed, self.benchjit("report", released, f"--format={format_name}").stdout)
