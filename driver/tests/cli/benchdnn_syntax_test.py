"""What benchdnn accepts means here what it means there, and its timing lines have its columns."""
import struct

from command_line import CommandTest

QUICK = ("--mode=P", "--fix-times-per-prb=1")


class Input(CommandTest):
    def outcomes(self, arguments):
        results = self.report("--prelu", "1:1", *arguments.split())["results"][1:]
        return {result.get("reason") or result["status"] for result in results}

    def test_an_eltwise_post_ops_scale_is_ignored_with_one_warning(self):
        (self.folder / "in.1.bin").write_bytes(struct.pack("2f", 3, -4))
        done = self.benchjit("--buffer-prefix=in", "--dump-prefix=out", "--reorder",
                             "--attr-post-ops=relu:0.5:0:20+abs:0:0:3", "2")
        self.assertEqual(struct.unpack("2f", (self.folder / "out.17.bin").read_bytes()), (3, 2))
        self.assertEqual(done.stderr.count("fourth field is ignored"), 1)
        self.assertIn("--attr-post-ops=relu:0.5+abs 2", done.stdout)
        self.assertNotIn("warning", self.benchjit("--reorder", "--attr-post-ops=relu:0.5:0:1", "2").stderr)

    def test_per_oc_is_the_last_dimension_only_for_lnorms_binary_post_ops(self):
        post_op = 32768
        for driver, attribute, tensor, elements in [
            ("lnorm", "post-ops=add:f32:per_oc", post_op + 2, 5),
            ("lnorm", "post-ops=select:f32.per_oc", post_op + 2, 5),
            ("lnorm", "post-ops=add:f32:per_dim_1", post_op + 2, 12),
            ("lnorm", "post-ops=add:f32:2", post_op + 2, 12),
            ("lnorm", "post-ops=select:f32:per_oc", post_op + 3, 3),  # Of one byte each.
            ("lnorm", "post-ops=prelu:per_oc", post_op + 33, 12),
            ("lnorm", "scales=dst:per_oc", 4096 + 17, 12),
            ("softmax", "post-ops=add:f32:per_oc", post_op + 2, 12),
            ("eltwise", "post-ops=add:f32:per_oc", post_op + 2, 12),
        ]:
            arguments = [f"--{driver}", f"--attr-{attribute}", "2x12x5"]
            for line in (arguments, self.listed(*arguments)[0].split()):
                self.benchjit("--dump-prefix=out", *line)
                self.assertEqual((self.folder / f"out.{tensor}.bin").stat().st_size, 4 * elements, line)

    def test_numbers_and_left_out_values_get_benchdnns_spelling(self):
        for written, spelt in [
            ("--eltwise --alg=clip --alpha=0.5f --beta=INFINITY 3", "--alpha=0.5 --beta=inf 3"),
            ("--eltwise --alg=clip --alpha=-inf --beta=0x1p-2 3", "--alpha=-inf --beta=0.25 3"),
            ("--eltwise --attr-post-ops=sum:2.f+clip:-1e+2F:inf 3", "--attr-post-ops=sum:2+clip:-100:inf 3"),
            ("--reduction --alg=norm_lp_sum --p=2.f --eps=+.5f 3:1", "--p=2 --eps=0.5 3:1"),
            ("--binary --attr-scales=src:common+src1:0 3:3", "--attr-scales=src:common:1+src1:0:1 3:3"),
            ("--reorder --sdt=s8 --ddt=s8 --attr-zero-points=src:common+dst:common:2.0 3",
             "--attr-zero-points=src:common:0+dst:common:2 3"),
        ]:
            [line] = self.listed(*written.split())
            self.assertTrue(line.endswith(spelt), line)
            self.assertEqual(self.outcomes(line), {"passed"}, line)

    def test_what_is_no_number_is_still_refused(self):
        for option in ("--alpha=0.5x", "--alpha=f", "--alpha=1ff", "--alpha=1e39", "--attr-post-ops=relu:0:0:x"):
            self.assertIn("a number that an f32", self.benchjit("--eltwise", option, "3", status=2).stderr)
        refusal = self.benchjit("--reorder", "--attr-zero-points=src:common:1.5", "3", status=2).stderr
        self.assertIn("a whole number", refusal)

    def test_an_infinity_runs_where_nothing_computes_with_it(self):
        every = "--isa=all --eltwise --dir=FWD_D,BWD_D --dt=f32,bf16,f16,s32,s8,f8_e4m3"
        for arguments, outcome in [
            (f"{every} --alg=clip,clip_v2,clip_v2_dst --alpha=-inf,0 --beta=6,inf 1000", "passed"),
            (f"{every} --alg=clip --alpha=-inf,inf --beta=inf 1000", "passed"),
            (f"{every} --alg=relu,elu,swish,exp --alpha=1 --beta=inf 1000", "passed"),
            ("--eltwise --alg=relu,swish,linear --alpha=inf 3", "not supported: an infinite alpha or beta outside clip"),
            ("--reorder --attr-post-ops=linear:1:-inf,pow:1:inf 3", "not supported: an infinite alpha or beta outside clip"),
            ("--reorder --attr-post-ops=sum:inf 3", "not supported: an infinite scale"),
            ("--reorder --attr-scales=dst:common:inf 3", "not supported: an infinite scale"),
            ("--reduction --alg=norm_lp_sum --p=inf 3:1 --p=2 --eps=-inf 3:1", "not supported: an infinite p or eps"),
        ]:
            self.assertEqual(self.outcomes(arguments), {outcome}, arguments)

    def test_every_driver_takes_every_direction(self):
        results = {"dst": 17, "variance": 50, "diff_src": 129, "diff_weights": 161, "diff_scale": 255}
        for problem, direction, written in [
            ("--eltwise 2x3", "FWD_B", "dst"),
            ("--eltwise 2x3", "BWD_DW", "diff_src"),
            ("--softmax 2x3", "FWD_B", "dst"),
            ("--softmax 2x3", "BWD_WB", "diff_src"),
            ("--prelu 2x3:1x3", "FWD_B", "dst"),
            ("--prelu 2x3:1x3", "BWD_D", "diff_weights"),
            ("--lnorm 2x3", "FWD_B", "variance"),
            ("--lnorm --flags=C 2x3", "BWD_W", "diff_scale"),
        ]:
            driver, *rest = problem.split()
            prefix = f"{driver[2:]}-{direction}"
            text = self.benchjit(f"--dump-prefix={prefix}", driver, f"--dir={direction}", *rest).stdout
            self.assertRegex(text, f"0:PASSED .* --dir={direction} ")
            self.assertTrue((self.folder / f"{prefix}.{results[written]}.bin").exists(), prefix)


class TimingLine(CommandTest):
    def line(self, template, arguments):
        text = self.benchjit(*QUICK, f"--perf-template={template}", *arguments.split()).stdout
        return [line for line in text.splitlines() if line.startswith("perf,")][-1]

    def test_csv_has_benchdnns_columns(self):
        for arguments, columns in [
            ("--prelu 2x3:1x3", "FWD_D,f32:f32,abx:any"),
            ("--eltwise --alpha=0.5 2x3", "FWD_D,f32,abx,relu"),
            ("--binary 2x3:1x3", "f32:f32,f32,abx:any,any,add"),
            ("--reorder 2x3", "f32,f32,abx,abx,"),
            ("--reduction 2x3:1x3", "f32,f32,abx,any,sum"),
            ("--softmax 2x3", "FWD_D,f32,f32,abx,any,SOFTMAX,1"),
            ("--lnorm --flags=C 2x3", "FWD_D,f32:f32,abx,any,C"),
        ]:
            cells = self.line("csv", arguments).split(",")
            self.assertEqual(",".join(cells[4:-6]), f"{columns},,{arguments.split()[-1]}")

    def test_keys_that_no_repro_line_has(self):
        for arguments, line in [
            ("--lnorm --dt=bf16:f32 --tag=ba 2x3", "perf,bf16:f32,ba:any,,"),
            ("--eltwise --mb=7 2x3", "perf,,,7,"),
            ("--softmax 2x3", "perf,f32,abx,0,"),
        ]:
            self.assertEqual(self.line("perf,%sdt%,%stag%,%mb%,%wtag%%cfg%", arguments), line)
