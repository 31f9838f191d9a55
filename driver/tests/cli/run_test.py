"""Text lines, exit status and the JSON report of a run."""
import json
import os
import re
import resource
import shlex
import signal
import subprocess
import unittest

import jsonschema
from command_line import BENCHDNN, BENCHJIT, HOSTILE_NAME, SOURCE, CommandTest, repro_lines

QUICK_TIMING = ["--mode=F", "--fix-times-per-prb=200"]


class Text(CommandTest):
    @unittest.skipUnless(BENCHDNN.exists(), "benchdnn's files aren't here")
    def test_benchdnns_batch_files_list_what_benchdnn_lists(self):
        for listing in (BENCHDNN / "listings").glob("test_prelu_*.txt"):
            text = self.benchjit("--prelu", "--mode=L", f"--batch={BENCHDNN}/inputs/{listing.stem}").stdout
            self.assertEqual(repro_lines(text), listing.read_text().splitlines())

    def test_lines_are_benchdnns(self):
        text = self.benchjit("--isa=sse41", "3:1", "--skip-impl=ref", "--backend=ref", "4:1", "--mode=L", "5:1").stdout
        self.assertRegex(text, r"\A0:PASSED \(\d+ ms\) __REPRO: --prelu --isa=sse41 3:1\n"
                               r"1:SKIPPED \(.+\) \(\d+ ms\) __REPRO: --prelu .*--backend=ref 4:1\n"
                               r"2:LISTED \(0 ms\) __REPRO: --prelu 5:1\n"
                               r"tests:3 passed:1 skipped:1 mistrusted:0 unimplemented:0 invalid_arguments:0 failed:0 listed:1\n\Z")

    def test_a_failure_shows_its_element_and_its_repro_line_fails_alike(self):
        first = self.benchjit(self.wrong_plugin(), "--seed=9", "--threads=1", "2x3x5:1x3", status=1).stdout
        self.assertRegex(first, r"0:FAILED \(errors:\d+ total:\d+\) \(\d+ ms\) __REPRO: .*\n(  wrong on .*\n)+  dst\[\d,\d,\d\]: expected .*src=")
        again = self.benchjit(*shlex.split(repro_lines(first)[0]), status=1).stdout
        self.assertEqual(*[re.sub(r"\d+ ms", "", text) for text in (again, first)])

    def test_the_template_lays_out_the_timing_line(self):
        done = self.benchjit(*QUICK_TIMING, "--json=-", "--perf-template=t;%name%;%sdt%;%-time%;%0time%;%Kiobytes%", "250:1_nx")
        timing = json.loads(done.stdout)["results"][0]["timing"]
        _, entries, names, line, _, total = done.stderr.splitlines()
        self.assertEqual(entries, "Template entries: t;%name%;%sdt%;%-time%;%0time%;%Kiobytes%")
        self.assertEqual(names, "t;name;sdt;min_time;avg_time;Kiobytes")
        fields = line.split(";")
        self.assertEqual(fields[:3] + fields[5:], ["t", "x", "f32:f32", "2.004"])
        self.assertAlmostEqual(float(fields[3]) * 1e6 / timing["min_ns"], 1, places=4)
        self.assertEqual(total, f"total perf: min(ms):{fields[3]} avg(ms):{fields[4]}")

    def test_a_repro_line_is_safe_in_a_shell(self):
        for name in [HOSTILE_NAME, "it's `id` \"q\" \\ !*", "plain:1", "\u201equoted\u201c"]:
            line = repro_lines(self.benchjit("--mode=L", f'1:1_n"{name}"').stdout)[0]
            pasted = self.execute("bash", "-c", f"{shlex.quote(str(BENCHJIT))} --json=- {line}").stdout
            self.assertEqual(json.loads(pasted)["results"][0]["problem"]["name"], name)

    def test_standard_input_is_a_batch_file(self):
        self.assertEqual(repro_lines(self.benchjit("--mode=L", "--batch=-", input="7:1\r\n").stdout), ["--prelu 7:1"])

    def test_exit_status(self):
        self.assertEqual(self.benchjit("1:1", "1:2", status=2).stdout, "")
        self.assertIn("every problem was skipped", self.benchjit("--impl=nothing", "1:1", status=2).stderr)
        self.assertIn("tests:0", self.benchjit("--shard=2/2", "1:1").stdout)
        self.assertIn("did you mean compare?", self.benchjit("compair", status=2).stderr)
        self.assertIn("did you mean --output?", self.benchjit("merge", "a.json", "--ouptut=b", status=2).stderr)

    def test_an_option_after_the_last_problem_is_an_error_unless_it_is_for_the_whole_run(self):
        for late in ("--isa=all", "--backend=ref", "-v2", "--reset"):
            done = self.benchjit("--batch=nets/mtcnn", late, "--json=r.json", "--prelu", status=2)
            self.assertEqual(done.stdout, "")
            self.assertIn(f"argument 2: '{late}' has no effect", done.stderr)
        self.assertEqual(self.benchjit("1:1", "--JSON=r.json", "--shard=1/1", "--fail-fast", "--prelu").stderr, "")

    def test_the_environment_caps_native_and_all(self):
        plain = {name: value for name, value in os.environ.items() if not name.endswith("MAX_CPU_ISA")}
        for variables in ({"ONEDNN_MAX_CPU_ISA": "SSE41", "DNNL_MAX_CPU_ISA": "ALL"}, {"DNNL_MAX_CPU_ISA": "SSE41"}):
            capped = {**plain, **variables}
            self.assertEqual([r["isa"] for r in self.report("--isa=all,native", "1:1", env=capped)["results"]], ["sse41"])
            self.assertEqual(json.loads(self.benchjit("info", "--json=-", env=capped).stdout)["host"]["isas"], ["sse41"])


class Report(CommandTest):
    def test_real_reports_match_the_schema(self):
        schema = json.loads((SOURCE / "docs/report.schema.json").read_text())
        validator = jsonschema.Draft202012Validator(schema)
        validator.check_schema(schema)
        arguments = [*QUICK_TIMING, "--shard=1/1", "9:1", "--pushpop", "rbx", "--tail", "3", "--prelu", self.wrong_plugin(),
                     "99:1", "--sdt=s8", "9:1", "--mode=L", "9:1"]
        report = self.report(*arguments, status=1)
        self.assertEqual({result["status"] for result in report["results"]}, {"passed", "failed", "skipped", "listed"})
        validator.validate(report)
        self.report(*arguments, name="again.json", status=1)
        validator.validate(json.loads(self.benchjit("merge", "report.json", "again.json", status=1).stdout))
        del report["results"][0]["timing"]["median_ns"]
        self.assertFalse(validator.is_valid(report))

    def test_ids_are_unique_and_the_same_in_every_run(self):
        arguments = ["--isa=all", "--backend=jit,ref", "--threads=1,2", "--repeats-per-prb=2", "1:1", "1:1"]
        ids = [result["id"] for result in self.report(*arguments)["results"]]
        self.assertEqual(len(set(ids)), len(ids))
        self.assertEqual([result["id"] for result in self.report("--seed=5", "--canonical", *arguments)["results"]], ids)

    def test_an_unwritable_path_is_found_before_the_run(self):
        for path in ["missing/report.json", "."]:
            done = self.benchjit(f"--json={path}", "1:1", status=2)
            self.assertEqual(done.stdout, "")
            self.assertIn(f"can't write '{path}'", done.stderr)

    def test_a_full_disk_leaves_the_old_report_whole(self):
        old = self.report("1:1")
        self.benchjit("--json=report.json", "--mode=L", "--batch=ci", status=2,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertEqual(self.load("report.json"), old)
        self.assertEqual(os.listdir(self.folder), ["report.json"])

    def test_a_link_is_written_through(self):
        (self.folder / "latest.json").symlink_to("dated.json")
        self.assertEqual(self.report("1:1", name="latest.json"), self.load("dated.json"))

    def test_an_interrupted_run_leaves_a_report_marked_incomplete(self):
        for mode, number in [("C", signal.SIGINT), ("C", signal.SIGTERM), ("C", signal.SIGHUP), ("L", signal.SIGTERM)]:
            command = [BENCHJIT, "--json=report.json", f"--mode={mode}", "--repeats-per-prb=500000", "9:1"]
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as run:
                run.stdout.readline()
                run.send_signal(number)
                run.stdout.read()
            self.assertEqual(run.returncode, -number)
            report = self.load("report.json")
            self.assertFalse(report["summary"]["complete"])
            self.assertEqual(report["summary"]["tests"], len(report["results"]))
            self.assertEqual(os.listdir(self.folder), ["report.json"])


class Help(CommandTest):
    def test_each_drivers_examples_are_valid(self):
        for driver in ["--prelu", "--pushpop", "--simd", "--tail"]:
            examples = self.benchjit(driver, "--help").stdout.split("Examples:\n")[1].splitlines()
            self.assertTrue(examples)
            for example in examples:
                self.benchjit("--mode=L", *[word for word in shlex.split(example)[1:] if not word.startswith("--mode=")])

    def test_help_and_version(self):
        self.assertIn("--shard=I/N", self.benchjit("--help").stdout)
        self.assertRegex(self.benchjit("--version").stdout, r"benchjit \d+\.\d+\.\d+\n")
        for command in ["info", "ab", "compare", "merge", "report", "import", "completion"]:
            self.assertIn(f"Examples:\n  benchjit {command}", self.benchjit(command, "--help").stdout)

    def completions(self, line):
        script = f"""{self.benchjit("completion").stdout}
            COMP_LINE=$1 COMP_POINT=${{#1}}; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _benchjit "$0"; echo "${{COMPREPLY[@]}}" """
        return self.execute("bash", "-c", script, BENCHJIT, f"benchjit {line}").stdout.split()

    def test_bash_completion(self):
        self.assertEqual(self.completions("me"), ["merge"])
        self.assertEqual(self.completions("--pushpop --sty"), ["--style="])
        self.assertEqual(self.completions("--isa=avx,ss"), ["avx,sse41"])
        self.assertEqual(self.completions("--sdt=f32:bf"), ["bf16"])
        self.assertEqual(self.completions("report r.json --format=j"), ["junit"])
        self.assertEqual(self.completions("--batch=nets/arc"), ["nets/arcface"])
