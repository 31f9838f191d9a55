"""What is made of a result with too few judged values."""
import csv
import io
import json
from xml.etree import ElementTree

from command_line import BENCHJIT, CommandTest
from synthetic import report, result

REASON = "0 of 64 values of dst <could> be judged"


def mistrusted(name, ns=None, **options):
    return {**result(name, ns, status="mistrusted", **options), "reason": REASON}


class Mistrusted(CommandTest):
    def test_every_format_gives_the_reason_and_none_counts_a_pass(self):
        self.save("r", report([result("a", 100), mistrusted("b", 200)]))

        def convert(format_name):
            return self.benchjit("report", "r", f"--format={format_name}").stdout

        suite = ElementTree.fromstring(convert("junit")).find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors", "skipped")], ["2", "0", "0", "1"])
        self.assertEqual(suite.find(".//skipped").get("message"), f"mistrusted: {REASON}")
        row = list(csv.DictReader(io.StringIO(convert("csv"))))[1]
        self.assertEqual((row["status"], row["reason"], row["median_ns"]), ("mistrusted", REASON, "200"))
        self.assertEqual(json.loads(convert("gbench"))["benchmarks"][1]["label"], f"mistrusted: {REASON}")
        self.assertRegex(convert("markdown"),
                         r"(?s)1 passed, 1 mistrusted, 0 failed.*### Mistrusted.*4:1.?_nb.*0 of 64")
        page = json.loads(convert("html").split('type="application/json">')[1].split("</script>")[0])
        self.assertEqual((page["status"], page["problems"][1]["results"][0]["cause"]), ("mistrusted", REASON))

    def test_it_outranks_a_pass_in_a_merge_and_keeps_both_timings(self):
        self.save("a", report([result("a", 100), mistrusted("b", 100)]))
        self.save("b", report([mistrusted("a", 120)]))
        merged = json.loads(self.benchjit("merge", "a", "b").stdout)
        self.assertEqual((merged["summary"]["passed"], merged["summary"]["mistrusted"]), (0, 2))
        self.assertEqual(merged["results"][0]["reason"], REASON)
        self.assertEqual([run["median_ns"] for run in merged["results"][0]["timing"]["runs"]], [100, 120])

    def test_what_was_checked_and_is_now_mistrusted_is_missing(self):
        self.save("new", report([mistrusted("a")]))
        for old, status in [(result("a"), 1), (result("a", status="failed"), 1), (mistrusted("a"), 0)]:
            found = json.loads(self.benchjit("compare", self.save("old", report([old])), "new", "--json",
                                             status=status).stdout)
            self.assertEqual((len(found["missing"]), found["fixed"], found["mistrusted"]), (status, [], [old["id"]]))

    def test_ab_still_times_it(self):
        script = self.folder / "doubting"
        script.write_text(f"""#!/bin/sh\n"{BENCHJIT}" "$@" | sed -E 's/("status": ?)"passed"/\\1"mistrusted"/'\n""")
        script.chmod(0o755)
        done = self.benchjit("ab", BENCHJIT, "./doubting", "--json=-", "--budget=0", "9:1", status=1)
        found = json.loads(done.stdout)
        self.assertEqual([len(found[key]) for key in ("missing", "mistrusted", "results")], [1, 1, 1])
