"""--matmul: benchdnn's syntax and listing, worked examples, and the faults that its data must show."""
import gzip
import re
import unittest

from command_line import BENCHDNN, SOURCE, CommandTest, environment
from flawed import PluginTest, seeds
from tensors import pack, unpack

GROUPED = "--attr-scales=wei:per_ocic:f32:32x1"
QUANTIZED = f"--dt=f32:s4:f32 {GROUPED} --dynamic-quant=32"


class Problems(CommandTest):
    def reasons(self, arguments):
        results = self.report("--matmul", "1x1:1x1", *arguments.split())["results"][1:]
        return [result.get("reason") or result["status"] for result in results]

    @unittest.skipUnless(BENCHDNN.is_dir(), "benchdnn's files aren't here")
    def test_benchdnns_ci_file_lists_its_problems_and_skips_only_what_is_left_out(self):
        with gzip.open(BENCHDNN / "listings/test_matmul_ci.txt.gz", "rt") as listing:
            # A filter is no part of a problem here.
            lines = [re.sub(r" --skip-impl=\S+", "", line.rstrip("\n").split(" ", 1)[1]) for line in listing]
        batch = ["--matmul", f"--batch={BENCHDNN}/inputs/matmul/test_matmul_ci"]
        self.assertEqual([line.replace("'", "") for line in self.listed(*batch)], lines)
        results = self.report("--mode=I", "--backend=ref", "--global-skip-impl=none", *batch)["results"]
        self.assertEqual({result["reason"] for result in results if result["status"] != "passed"},
                         {f"not supported: {each}" for each in ("4-bit floats", "f64", "dropout", "stochastic rounding")})

    def test_our_ci_file_passes_on_every_isa(self):
        results = self.report("--isa=all", "--matmul", "--batch=matmul/matmul_ci")["results"]
        self.assertGreater(len(results), 100)
        self.assertEqual({result["status"] for result in results}, {"passed"})

    def test_a_bias_mask_counts_only_with_a_bias(self):
        self.assertEqual(self.listed("--matmul", "--bia-dt=undef,f32", "--bia_mask=1,2", "--runtime_dims_masks=3", "2x3:3x4:2x4"),
                         [f"--matmul --runtime_dims_masks=3:0 {bias}2x3:3x4" for bias in ("", "--bia-dt=f32 --bia_mask=1 ", "--bia-dt=f32 ")])

    def test_bad_input_names_its_cause(self):
        for arguments, cause in [
            ("4x8:9x3", "K must match: 8 isn't 9"),
            ("8:8", "must be MxK"),
            ("2x4x5:5x7", "the weights' rank is 2"),
            ("2x4x8:3x8x3", "dimension 0 of the batch"),
            ("4x8:8x3:4x4", "dst must be 4x3"),
            ("--dt=f32:f32 4x8:8x3", "SRC:WEI:DST"),
            ("--dynamic-quant=32 4x48:48x3", "blocks of 32 must divide K, which is 48"),
            (f"--dt=f32:s4:f32 {GROUPED} 4x48:48x3", "32 doesn't divide K, which is 48"),
            ("--dt=s8 --attr-zero-points=src:per_ocic:s8:3x1 4x48:48x3", "3 doesn't divide M, which is 4"),
            ("--attr-scales=wei:per_ocic:f32:0x1 4x48:48x3", "0 doesn't divide K"),
            ("--attr-scales=wei:per_ocic:f32:16 4x48:48x3", "must be two sizes"),
        ]:
            self.assertIn(cause, self.benchjit("--matmul", *arguments.split(), status=2).stderr)

    def test_what_is_left_out_is_skipped_by_name(self):
        for option, feature in [
            ("--dt=f64", "f64"), ("--dt=f32:f4_e2m1:f32", "4-bit floats"), ("--dt=s4", "4-bit types"),
            ("--attr-scales=dst:mx:e8m0:1x32", "mx scales"), ("--attr-scales=dst:dynamic_fp:f32:1x16", "dynamic scales"),
            ("--encoding=csr+0.99::", "--encoding"), ("--grouped=0:2:3+1", "--grouped"), ("--attr-dropout=0.5", "dropout"),
            ("--attr-precomputed-reductions=src:per_tensor:s32:1x32", "precomputed reductions"),
            ("--attr-rounding-mode=dst:stochastic", "stochastic rounding"),
        ]:
            self.assertEqual(self.reasons(f"{option} 4x32:32x32"), [f"not supported: {feature}"])

    def test_policies_are_of_the_last_two_dimensions_but_for_a_binary_post_op(self):
        for attribute, tensor, elements in [
            ("scales=wei:per_oc", 4096 + 33, 7), ("scales=wei:per_ocic:f32:4x1", 4096 + 33, 3 * 7),
            ("scales=wei:per_tensor:f32:4x7", 4096 + 33, 2 * 3), ("scales=src:per_ocic:f32:1x6", 4096 + 1, 5 * 2),
            ("scales=src:2", 4096 + 1, 5), ("scales=dst:per_dim_1", 4096 + 17, 7),
            ("post-ops=prelu:per_oc", 32768 + 33, 7), ("post-ops=add:f32:per_oc", 32768 + 2, 5),
        ]:
            self.benchjit("--matmul", "--dump-prefix=out", f"--attr-{attribute}", "2x5x12:2x12x7")
            self.assertEqual((self.folder / f"out.{tensor}.bin").stat().st_size, 4 * elements, attribute)

    def test_a_worked_example_with_4_bit_files(self):
        # The weights' columns are 1, -2, 7, -8 and 0, 3, -1, 4. Their zero points are 1 and -1.
        given = {1: pack([1, 2, 3, 4], "f32"), 41: pack([100, 200], "f32"), 4096 + 33: pack([1, 2, 0.5, 4], "f32"), 8192 + 33: b"\xf1"}
        for layout, weights in [("--wtag=any", b"\xe1\x87\x30\x4f"), ("--wtag=ab", b"\x01\x3e\xf7\x48"),
                                ("--strides=:1x5:", b"\xe1\x87\x05\xf3\x54")]:
            for number, data in {**given, 33: weights}.items():
                (self.folder / f"in.{number}.bin").write_bytes(data)
            for backend in ("ref", "jit"):
                self.benchjit("--matmul", f"--backend={backend}", "--buffer-prefix=in", "--dump-prefix=out", "--dt=f32:s4:f32", layout,
                              "--bia-dt=f32", "--attr-scales=wei:per_ocic:f32:2x1", "--attr-zero-points=wei:per_oc:s4", "1x4:4x2")
                self.assertEqual(unpack((self.folder / "out.17.bin").read_bytes(), "f32"), [85, 298], (layout, backend))

    def test_sums_that_leave_s32_are_mistrusted(self):
        [reason] = self.reasons("--backend=ref --dt=u8:u8:s32 1x400000:400000x2")
        self.assertIn("can judge none of the 2 values", reason)

    def test_explore_draws_valid_problems_of_every_kind(self):
        self.benchjit("explore", "--matmul", "--backend=ref", "--budget=100", "--count=300", "--json=r.json")
        results = self.load("r.json")["results"]
        self.assertGreaterEqual(len(results), 300)
        lines = "\n".join(result["repro"] for result in results if result["status"] == "passed")
        for feature in (":s4:", ":u4:", "f8_e4m3", r"wei:per_\w+:f16:32x1", "zero-points=.*wei", "--dynamic-quant", "--bia_mask",
                        "--strides", "--wtag=ba", "--attr-fpmath", "--attr-post-ops", r"\d+x\d+x\d+:"):
            self.assertRegex(lines, feature)


class Products(PluginTest):
    def setUp(self):
        super().setUp()
        self.library = self.compile("k.so", (SOURCE / "driver/tests/cli/products.c").read_text(), "-lm")

    def summed(self, way, problem, count=1, status=0, **variables):
        arguments = [f"--backend={self.library}", "--matmul", *seeds(count, *problem.split())]
        return self.report(*arguments, status=status, env=environment(WAY=way, **variables))["results"]

    def test_sound_ways_to_sum_pass(self):
        for way, problem in [("in_order", "2x8192:8192x9"), ("in_blocks", "--wtag=ab 5x300:300x7"), ("in_order", f"{QUANTIZED} 3x64:64x5"),
                             ("quantized", f"{QUANTIZED} 3x96:96x5"), ("in_order", "--dt=u8:s8:s8 3x65:65x5"),
                             ("tf32", "--attr-fpmath=tf32,bf16 3x40:40x5"), ("in_order", f"--dt=u8:s8:f32 {GROUPED} 1x8192:8192x64")]:
            self.assertEqual({result["status"] for result in self.summed(way, problem, 2)}, {"passed"}, (way, problem))

    def test_one_lost_term_is_caught_however_long_k_is(self):
        for lost, problem in [(8191, "1x8192:8192x1"), (77777, "1x200000:200000x1"), (4001, "--dt=f32:f32:s8 1x8192:8192x1"),
                              (4001, "--dt=u8:s8:s8 1x8192:8192x1"), (4001, f"{QUANTIZED} 1x8192:8192x2"),
                              (4001, "--attr-fpmath=bf16 1x8192:8192x1")]:
            with self.subTest(problem=problem):
                self.assert_wrong_values(self.summed("lost_term", problem, 4, status=1, LOST=str(lost)))

    def test_each_flaw_is_caught_on_every_seed(self):
        for way, problem in [
            ("saturated_pairs", "--dt=u8:s8:s32 1x2:2x1"), ("saturated_pairs", "--dt=u8:s8:s8 2x256:256x4"),
            ("tf32", "1x8192:8192x1"), ("next_scale", f"--dt=f32:s4:f32 {GROUPED} 1x64:64x4"), ("next_scale", f"{QUANTIZED} 1x4096:4096x4"),
            ("swapped_halves", "--dt=f32:s4:f32,s8:u4:s32 --wtag=ab,ba 1x64:64x2"), ("bf16_sum", "1x8192:8192x1"),
            ("bf16_sum", f"{QUANTIZED} 1x1024:1024x2"), ("next_block_scale", f"{QUANTIZED} 1x64:64x1"), ("quantized", "1x4096:4096x2"),
            ("truncated", f"{QUANTIZED} 1x4096:4096x16"), ("truncated", f"{QUANTIZED} 16x1024:1024x1024"),
        ]:
            with self.subTest(way=way, problem=problem):
                self.assert_wrong_values(self.summed(way, problem, 4, status=1))

    def test_a_large_product_has_lone_terms_among_its_ordinary_rows(self):
        [result] = self.summed("tf32", "16x32768:32768x32", status=1)
        wrong = {errors["data"] for errors in result["errors"] if errors["wrong"]}
        self.assertEqual(wrong - {"special values"}, {"lone terms"})

    def test_a_plugin_is_told_what_it_may_do(self):
        results = self.summed("in_order", "--attr-fpmath=bf16:true --dynamic-quant=4 2x8:8x2 --reset --wtag=ab 2x8:8x2")
        self.assertEqual([result["impl"] for result in results], ["1 bf16 4", "0 strict 0"])

    def test_with_a_named_layout_packing_is_part_of_every_call(self):
        for tag, packs_ahead in [("any", True), ("ba", False)]:
            done = self.benchjit(f"--backend={self.library}", "--matmul", "--mode=F", "--fix-times-per-prb=50", f"--wtag={tag}", "2x8:8x2",
                                 env=environment(WAY="counts_packing"))
            self.assertEqual(set(re.findall(r"without packing: (-?\d+)", done.stderr)) != {"0"}, packs_ahead, done.stderr)

    def listed_result(self, function, problem, status=0):
        [result] = self.report(f"--backend={self.library}:{function}", *problem.split(), status=status)["results"]
        return result

    def test_a_function_is_called_for_each_matrix(self):
        layer = "dense_layer(src,weights,weights_scales,bias,dst,m,n,k)"
        for function, problem in [("gemm(src,weights,dst,m,n,k)", "--wtag=ba 4x51:51x3"), ("gemm(src,weights,dst,m,n,k)", "2x3x4x5:1x1x5x3"),
                                  (layer, f"--dt=f32:u4:f32 --wtag=abc --bia-dt=f32 --bia_mask=4 {GROUPED} 2x2x64:2x64x3")]:
            self.assertEqual(self.listed_result(function, f"--mode=F --fix-times-per-prb=3 --matmul {problem}")["status"], "passed")
        self.assert_wrong_values([self.listed_result("gemm(src,weights,dst,m,n,k)", "--matmul --wtag=ab 4x51:51x3", status=1)])

    def test_what_a_list_cannot_describe_is_declined(self):
        for words, problem, reason in [
            ("m,n,k", "--matmul --bia-dt=f32 4x5:5x3", "lacks bias"), ("m,n,k", "--matmul --stag=ba 4x5:5x3", "layout of src"),
            ("m,n,k", "--matmul --wtag=cab 2x4x5:2x5x3", "layout of weights"), ("m,n,k", "--matmul 2x3x4x5:1x3x5x3", "part of the batch"),
            ("m,n,k", "--matmul --dt=f32:s4:f32 2x4x5:2x5x3", "middle of a byte"), ("rows,cols", "--matmul 4x5:5x3", "m, n and k"),
            ("m,n,k", "--prelu 4x5:1x1", "only a matmul"),
        ]:
            self.assertIn(reason, self.listed_result(f"gemm(src,weights,dst,{words})", problem, status=2)["reason"])

    def test_ab_compares_a_function_with_our_kernel(self):
        done = self.benchjit("ab", "--budget=0.2", f"{self.library}:gemm(src,weights,dst,m,n,k)", "jit", "--matmul", "--threads=1", "4x256:256x64")
        self.assertIn("faster", done.stdout)
