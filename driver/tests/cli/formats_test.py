"""benchjit report, and benchjit import."""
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
from synthetic import report, result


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
        const seen = {failures: column('#failures', 0), bold: document.querySelectorAll('b').length, rows: column('#results', 0).length,
                      sides: find('#side-by-side thead').textContent, requests: performance.getEntriesByType('resource').length,
                      drawn: find('#bandwidth canvas').getContext('2d').getImageData(0, 0, 700, 340).data.some(Boolean)};
        for (const _ of 'up, then down'.split(',')) [...document.querySelectorAll('#results th button')].find((button) => button.textContent === 'median').click();
        [seen.slowest, seen.trend] = [column('#results', 4)[0], column('#results', 8)[0]];
        find('#search').value = 'SCRIPT avx2';
        find('#search').dispatchEvent(new Event('input'));
        seen.filtered = column('#results', 0);
        document.body.textContent = JSON.stringify(seen);
    """

    def test_the_page_shows_sorts_and_filters_and_keeps_text_as_text(self):
        name = HOSTILE_NAME + "</script><!--"
        for file, scale in [("old", 1), ("new", 1.5)]:
            timed = [result(n, 100 * n * scale, isa=isa) for n in range(1, 101) for isa in ("sse41", "avx2")]
            self.save(file, report([*timed, result(name, status="failed")]))
        page = self.benchjit("report", "old", "new", "--format=html").stdout
        (self.folder / "page.html").write_text(page.replace("</body>", f"<script>{self.PROBE}</script></body>"))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder}/profile"]
        dom = self.execute("chromium", *flags, *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", "page.html").stdout
        self.assertEqual(json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1])), {
            "failures": [f"benchjit --prelu --isa=avx2 4:1_n{name}"], "bold": 0, "rows": 50, "sides": "problemsse41avx2",
            "requests": 0, "drawn": True, "slowest": "15 \u00b5s", "trend": "+50.0%",
            "filtered": [f"prelu 4:1 sdt=f32:f32 stag=abx:any ({name})"]})


class Import(CommandTest):
    CALL = "exec,cpu,prelu,jit,forward_training,{},,,2x5x3:1x5x1,0.5"

    def test_every_form_of_a_call_counts_and_the_costliest_is_first(self):
        today = self.CALL.format("data:f32::blocked:acb::f0 wei:f32:a:blocked:acb::f0")
        older = self.CALL.format("data_f32::blocked:acb::f0 wei_f32:a:blocked:acb::f0")
        oldest = self.CALL.format("data_f32::blocked:acb:f0 wei_f32::blocked:acb:f0 diff_undef::undef::f0")
        log = "\r\n".join([
            f"onednn_verbose,v1,primitive,{today}", "epoch 1, loss 0.5", f"onednn_verbose,v1,1700000000.25,primitive,{today}",
            f"50%|###| onednn_verbose,primitive,{older}", f"onednn_verbose,{older}", f"dnnl_verbose,1700000000.5,{oldest}",
            f"onednn_verbose,v1,primitive,{today.replace('exec', 'create:cache_miss')}",
            f"onednn_verbose,v1,primitive,{today.replace('prelu', 'eltwise')}",
            f"dnnl_verbose,{oldest.replace(':1x5x1', '')}",
            "onednn_verbose,v1,primitive,exec,cpu,prelu,ref,backward,data:bf16:p:blocked:aB8b::f0 wei:f32::blocked:ab::f0,,,4x9:1x9,3",
            f"onednn_verbose,v1,primitive,{today[:40]}"])
        done = self.benchjit("import", "-", input=log)
        self.assertEqual(done.stdout.splitlines()[-2:], [
            "--dir=BWD_DW --sdt=bf16:f32 --stag=aB8b:ab 4x9:1x9 # 1 call, 3 ms",
            "--dir=FWD_D --sdt=f32:f32 --stag=acb:acb 2x5x3:1x5x1 # 5 calls, 2.5 ms"])
        self.assertRegex(done.stderr, ":9: unusable: it lacks the weights' dimensions.*\n.*:11: unusable: it is cut short")
        self.assertIn("passed:2", self.benchjit("--batch=-", input=done.stdout).stdout)

    def test_a_log_without_calls_says_why(self):
        self.assertIn("ONEDNN_VERBOSE=1", self.benchjit("import", "-", input="hello", status=2).stderr)
        self.assertIn("UTF-16", self.benchjit("import", "-", input="o\0n\0e\0", status=2).stderr)
