"""A batch file may be a stranger's: it destroys no file, and listing it runs nobody's code."""
from command_line import CommandTest


class BatchSafety(CommandTest):
    def batch(self, text, *arguments, **options):
        (self.folder / "batch").write_text(text)
        return self.benchjit(*arguments, "--batch=batch", **options)

    def test_its_report_replaces_only_a_report(self):
        (self.folder / "link").symlink_to("mine")
        for text in ("my notes", '{"schema": 1}'):
            (self.folder / "mine").write_text(text)
            for path in ("mine", "link"):
                done = self.batch(f"--mode=L --json={path} 3:1", status=2)
                self.assertIn(f"'{path}', which isn't a benchjit report", done.stderr)
            self.assertEqual((self.folder / "mine").read_text(), text)
        for problem in ("3:1", "4:1"):
            self.batch(f"--json=r.json {problem}")
            self.assertEqual(self.load("r.json")["results"][0]["problem"]["desc"], problem)
        self.assertIn('"schema"', self.batch("--json=- 3:1").stdout)
        self.batch("--json=mine 3:1", "--json=mine")
        self.assertEqual(self.load("mine")["summary"]["passed"], 1)

    def test_the_command_lines_report_is_always_written(self):
        self.assertIn("gives way", self.batch("--json=theirs.json 3:1", "--json=ours.json").stderr)
        self.assertEqual([file.name for file in self.folder.glob("*.json")], ["ours.json"])

    def test_its_tensors_replace_no_file(self):
        mine = self.folder / "in.1.bin"
        mine.write_text("my values")
        for text in ("--dump-prefix=in 3:1", "0:PASSED (1 ms) __REPRO: --dump-prefix=./in 3:1"):
            self.assertIn("could replace 'in.1.bin'", self.batch(text, status=2).stderr)
        self.assertEqual(mine.read_text(), "my values")
        self.batch("--dump-prefix=i 3:1")
        self.batch("--dump-prefix=in 3:1", "--dump-prefix=in")
        self.assertEqual([len((self.folder / name).read_bytes()) for name in ("i.1.bin", "in.1.bin")], [12, 12])

    def test_its_disassembly_replaces_only_a_disassembly(self):
        for _ in range(2):
            self.batch("--dump-code=code 3:1")
        [dump] = (self.folder / "code").iterdir()
        (self.folder / "mine").write_text("my notes")
        dump.unlink()
        dump.symlink_to("../mine")
        self.assertIn("isn't benchjit's disassembly", self.batch("--dump-code=code 3:1", status=2).stderr)
        self.assertEqual((self.folder / "mine").read_text(), "my notes")

    def library(self, on_loading):
        source = f"""#include <stdio.h>
            #include <stdlib.h>
            __attribute__((constructor)) static void start(void) {{ {on_loading} }}
            double same(double x) {{ return x; }}"""
        self.execute("cc", "-shared", "-fPIC", "-xc", "-", "-o", "theirs.so", input=source)

    def test_a_listing_loads_no_library(self):
        self.library('fclose(fopen("loaded", "w"));')
        problem = "--eltwise --alg=custom --reference=./theirs.so:same"
        text = self.batch(f"--backend=./theirs.so,./theirs.so:same {problem} 8 --mode=C all", "--mode=L").stdout
        self.assertEqual(text.count("--reference=./theirs.so:same"), 2)
        self.assertFalse((self.folder / "loaded").exists())
        self.batch(f"--backend=ref {problem} 8")
        self.assertTrue((self.folder / "loaded").exists())

    def test_a_reference_that_exits_as_it_loads_is_bad_input(self):
        self.library("exit(0);")
        done = self.batch("--backend=ref --eltwise --alg=custom --reference=./theirs.so:same 8", status=2)
        self.assertRegex(done.stderr, "reference './theirs.so:same' is broken: called exit")
