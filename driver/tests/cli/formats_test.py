"""benchjit report."""
import csv
import html
import io
import json
import os
import re
import shutil
import unittest
from xml.etree import ElementTree

from command_line import HOSTILE_NAME, CommandTest
from synthetic import report, result, sweep


class Formats(CommandTest):
    def setUp(self):
        super().setUp()
        self.results = self.report("--mode=F", "--fix-times-per-prb=500", f'99:1_n"{HOSTILE_NAME}"', '9:1_n"=1+1"',
                                   self.wrong_plugin(), f'99:1_n"{HOSTILE_NAME}"', status=1)["results"]

    def convert(self, format_name, source="report.json"):
        return self.benchjit("report", source, f"--format={format_name}").stdout

    def test_junit(self):
        suites = ElementTree.fromstring(self.convert("junit"))
        self.assertEqual((suites.get("tests"), suites.get("failures")), ("3", "1"))
        self.assertNotIn("skipped", suites.attrib)
        self.assertEqual([case.get("name") for case in suites.iter("testcase")], [each["id"] for each in self.results])
        self.assertIn(self.results[2]["repro"], suites.find(".//failure").text)
        self.assertIn("expected", suites.find(".//failure").text)

    def test_junit_fails_an_incomplete_run_and_survives_any_character(self):
        suites = ElementTree.fromstring(self.convert("junit", self.save("r", report([result("\0\x1b\uffff")], complete=False))))
        self.assertEqual(suites.get("errors"), "1")

    def test_csv(self):
        rows = list(csv.DictReader(io.StringIO(self.convert("csv"))))
        self.assertEqual([row["name"] for row in rows], [HOSTILE_NAME, "'=1+1", HOSTILE_NAME])
        self.assertEqual(float(rows[0]["median_ns"]), self.results[0]["timing"]["median_ns"])
        self.assertEqual(rows[2]["repro"], "benchjit " + self.results[2]["repro"])

    def test_gbench_has_one_row_for_each_timed_result(self):
        done = self.benchjit("report", "report.json", "--format=gbench")
        self.assertEqual([(row["name"], row["real_time"]) for row in json.loads(done.stdout)["benchmarks"]],
                         [(each["id"], each["timing"]["median_ns"]) for each in self.results[:2]])
        self.assertIn("1 failed result", done.stderr)
        self.assertNotIn("cpu_scaling_enabled", json.loads(done.stdout)["context"])

    def test_markdown_puts_failures_first_and_keeps_text_as_text(self):
        text = self.convert("markdown")
        self.assertEqual(re.findall("### (.*)", text)[0], "Failures")
        self.assertNotIn("<b>", text)
        cells = re.split(r"(?<!\\)\|", next(line for line in text.splitlines() if "benchjit --mode=F --prelu" in line))
        shown = html.unescape(re.sub(r"\\(.)", r"\1", re.sub("</?code>", "", cells[1])))
        self.assertEqual((shown.strip(), len(cells)), ("benchjit " + self.results[2]["repro"], 4))

    def test_markdown_fits_a_step_summary(self):
        many = (result("n" * 300 + str(n), status=["failed", "passed"][n % 2]) for n in range(8000))
        text = self.convert("markdown", self.save("r", report(many)))
        self.assertLess(len(text.encode()), 512 * 1024)
        self.assertIn("more rows left out", text)

    def test_a_report_is_never_replaced_by_its_conversion(self):
        self.benchjit("report", "report.json", "--format=gbench", "-o", "./report.json", status=2)
        self.assertEqual(self.load("report.json")["results"], self.results)


@unittest.skipUnless(shutil.which("chromium"), "Chromium isn't installed")
class Page(CommandTest):
    # Runs after the page's own script, uses the page, and leaves what it saw as the body.
    PROBE = """
        const column = (table, at) => [...document.querySelectorAll(`${table} tbody tr`)].map((row) => row.cells[at].textContent);
        const seen = {failures: [...document.querySelectorAll('#failures details:not([open]) summary')].map((line) => line.textContent),
                      bold: document.querySelectorAll('b').length, rows: column('#results', 0).length,
                      sides: find('#side-by-side thead').textContent, requests: performance.getEntriesByType('resource').length,
                      drawn: find('#bandwidth canvas').getContext('2d').getImageData(0, 0, 700, 340).data.some(Boolean)};
        for (const _ of 'up, then down'.split(',')) [...document.querySelectorAll('#results th button')].find((button) => button.textContent === 'median').click();
        [seen.slowest, seen.trend] = [column('#results', 4)[0], column('#results', 8)[0]];
        find('#search').value = 'SCRIPT avx2';
        find('#search').dispatchEvent(new Event('input'));
        seen.filtered = column('#results', 0);
        document.body.textContent = JSON.stringify(seen);
    """

    def seen(self, probe, *reports):
        page = self.benchjit("report", *reports, "--format=html").stdout
        (self.folder / "page.html").write_text(page.replace("</body>", f"<script>{probe}</script></body>"))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder}/profile"]
        dom = self.execute("chromium", *flags, *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", "page.html").stdout
        return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))

    def test_the_page_shows_sorts_and_filters_and_keeps_text_as_text(self):
        name = HOSTILE_NAME + "</script><!--"
        for file, scale in [("old", 1), ("new", 1.5)]:
            timed = [result(n, 100 * n * scale, isa=isa) for n in range(1, 101) for isa in ("sse41", "avx2")]
            self.save(file, report([*timed, result(name, status="failed")]))
        self.assertEqual(self.seen(self.PROBE, "old", "new"), {
            "failures": [f"prelu 4:1 ({name}) on avx2"], "bold": 0, "rows": 50, "sides": "problemsse41avx2",
            "requests": 0, "drawn": True, "slowest": "15 \u00b5s", "trend": "+50.0%",
            "filtered": [f"prelu 4:1 sdt=f32:f32 stag=abx:any ({name})"]})

    def test_the_page_plots_errors_and_owns_up_to_being_one_shard(self):
        sweeps = [sweep({-3: 0.5, 0: 0, 4: 900}, ns=100), sweep({-3: 1, 0: 1, 4: 1}, ns=300, backend="other")]
        self.save("r", {**report(sweeps), "shards": [{"index": 2, "count": 3}]})
        seen = self.seen("""document.body.textContent = JSON.stringify({
            notes: find('#notes').textContent, errors: errorChart.marks.map((mark) => mark.describe()),
            heights: errorChart.marks.map((mark) => mark.y), tradeoff: tradeoffChart.marks.map((mark) => mark.y)});""", "r")
        self.assertIn("only shard 2 of 3", seen["notes"])
        self.assertEqual((len(seen["errors"]), seen["errors"][2]), (6, "jit avx2: 900 ulp at 17.6; 1 wrong with this exponent"))
        self.assertTrue(seen["heights"][2] < seen["heights"][0] < seen["heights"][1])
        self.assertLess(*seen["tradeoff"])
