"""benchjit import, and the batch files of real models."""
import itertools
import os
import re
import unittest

from command_line import BENCHDNN, SOURCE, CommandTest, PeerTest, repro_lines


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
            f"onednn_verbose,v1,primitive,{today.replace('prelu', 'pooling')}",
            f"dnnl_verbose,{oldest.replace(':1x5x1', '')}",
            "onednn_verbose,v1,primitive,exec,cpu,prelu,ref,backward,data:bf16:p:blocked:aB8b::f0 wei:f32::blocked:ab::f0,,,4x9:1x9,3",
            f"onednn_verbose,v1,primitive,{today[:40]}"])
        done = self.benchjit("import", "-", input=log)
        self.assertEqual(done.stdout.splitlines()[-2:], [
            '--prelu --dir=BWD_DW --sdt=bf16:f32 --stag=aB8b:ab 4x9:1x9_n"logged*1" # 1 call, 3 ms',
            '--prelu --dir=FWD_D --sdt=f32:f32 --stag=acb:acb 2x5x3:1x5x1_n"logged*5" # 5 calls, 2.5 ms'])
        self.assertRegex(done.stderr, ":9: unusable: it lacks the weights' dimensions.*\n.*:11: unusable: it is cut short")
        self.assertIn("passed:2", self.benchjit("--batch=-", input=done.stdout).stdout)

    def test_a_log_without_calls_says_why(self):
        self.assertIn("ONEDNN_VERBOSE=1", self.benchjit("import", "-", input="hello", status=2).stderr)
        self.assertIn("UTF-16", self.benchjit("import", "-", input="o\0n\0e\0", status=2).stderr)
        self.assertIn("only mkldnn_verbose lines", self.benchjit("import", "-", input="mkldnn_verbose,exec,reorder", status=2).stderr)

    def test_records_share_lines_and_all_that_is_left_out_is_named(self):
        call = "onednn_verbose,v1,primitive," + self.CALL.format("data:f32::blocked:abc::f0 wei:f32::blocked:abc::f0")
        log = [call + call + ". Done.", call.replace(",cpu,", ",gpu:0,"), call.replace("prelu", "convolution").replace("0.5", "3"),
               call.replace("abc::f0 wei", "abc:40x4x1:f0 wei"), "ov_cpu_verbose,exec,cpu,relu"]
        done = self.benchjit("import", "-", input="\n".join(log))
        for account in ["imported 1 problem: 2 calls, 20.0%", "left out convolution: 1 call, 60.0%", "left out GPU calls: 1 call, 10.0%",
                        "left out prelu calls on strided tensors: 1 call, 10.0%", "left out ov_cpu_verbose lines"]:
            self.assertIn(account, done.stderr)
            self.assertIn(account, done.stdout)

    def test_attributes_are_respelt_and_never_stick_to_the_next_line(self):
        def binary(attributes, ms):
            return ("onednn_verbose,v1,primitive,exec,cpu,binary,jit,undef,src:s8::blocked:ab::f0 src:u8::blocked:ab::f0 "
                    f"dst:f32:a:blocked:ab::f0,{attributes},alg:binary_mul,4x6:1x6,{ms}\n")

        attributes = ("attr-scratchpad:user attr-scales:src0:0:f32 attr-post-ops:sum:0.5+eltwise_clip:0:1e+10+eltwise_square"
                      "+binary_add:f32:3:ba+binary_select:f32:2:3:ab+prelu:2")
        batch = self.benchjit("import", "-", input=binary(attributes, 2) + binary("", 1)).stdout
        self.assertIn("--attr-scratchpad=user --attr-scales=src:common:0.5 --attr-post-ops=sum:0.5+clip:0:1e10+square"
                      "+add:f32:3:ba+select:f32.2:3.ab+prelu:2 4x6:1x6", batch)
        first, second = self.report("--batch=-", input=batch)["results"]
        self.assertEqual((first["status"], second["status"]), ("passed", "passed"))
        self.assertNotIn("--attr", second["repro"])

    @unittest.skipUnless(BENCHDNN.exists(), "benchdnn's files aren't here")
    def test_a_models_log_is_imported_whole(self):
        batch = self.benchjit("import", BENCHDNN / "pytorch.log").stdout
        self.assertEqual(sum(map(int, re.findall(r"logged\*(\d+)", batch))), 76)
        self.assertNotIn("left out matmul", batch)
        self.assertIn("skipped:0", self.benchjit("--batch=-", input=batch).stdout)


class LoggedMeaning(CommandTest):
    """Records that look like others, but mean something else."""

    TWO = "onednn_verbose,info,oneDNN v2.7.3 (commit N/A)\n"
    THREE = "onednn_verbose,info,oneDNN v3.1.1 (commit N/A)\n"
    DATA = "data_f32::blocked:ab:f0 diff_undef::undef::f0"
    BINARY = "src_s8::blocked:ab:f0 src_s8::blocked:ab:f0 dst_s8::blocked:ab:f0"

    @staticmethod
    def record(primitive, tensors, rest, direction="forward_training", start="onednn_verbose"):
        return f"{start},exec,cpu,{primitive},jit,{direction},{tensors},{rest}\n"

    def imported(self, log):
        """The one problem's line, which must also pass."""
        batch = self.benchjit("import", "-", input=log).stdout
        self.assertIn("tests:1 passed:1", self.benchjit("--batch=-", input=batch).stdout)
        return batch.splitlines()[-1]

    def eltwise(self, function, **options):
        return self.record("eltwise", self.DATA, f",alg:eltwise_{function},4x6,1", **options)

    def test_the_functions_of_onednn_2(self):
        for logged, options in [
            ("hardswish alpha:0 beta:0", "hardswish --alpha=0.16666667 --beta=0.5"),
            ("soft_relu alpha:0 beta:0", "soft_relu --alpha=1 --beta=0"),
            ("soft_relu_v2 alpha:2 beta:0", "soft_relu --alpha=2 --beta=0"),
            ("logsigmoid alpha:0 beta:0", "soft_relu --alpha=-1 --beta=0"),
            ("bounded_relu alpha:6 beta:0", "clip --alpha=0 --beta=6"),
        ]:
            for log in (self.eltwise(logged), self.TWO + self.eltwise(logged), self.eltwise(logged, start="dnnl_verbose")):
                self.assertIn(f"--alg={options} 4x6", self.imported(log))

    def test_the_version_says_whether_hardswish_has_parameters(self):
        zeros, others = "hardswish alpha:0 beta:0", "hardswish alpha:0.25 beta:1"
        for log, options in [
            (self.THREE + self.eltwise(zeros), "--alpha=0 --beta=0"),
            (self.TWO + self.eltwise(zeros, start="onednn_verbose,primitive"), "--alpha=0 --beta=0"),
            (self.eltwise(others), "--alpha=0.25 --beta=1"),
            (self.TWO + self.eltwise(others), "--alpha=0.16666667 --beta=0.5"),
        ]:
            self.assertIn(f"{options} 4x6", self.imported(log))
        both = self.TWO + self.eltwise(zeros) + self.THREE + self.eltwise(zeros)
        self.assertIn("imported 2 problems", self.benchjit("import", "-", input=both).stderr)

    def test_the_attributes_of_onednn_2(self):
        for logged, option in [
            ("attr-scales:src0:0:0.25+src1:0:2.000000", "--attr-scales=src:common:0.25+src1:common:2.000000"),
            ("attr-scales:src0:0:*+src1:0:0.000000", "--attr-scales=src:common:0.5+src1:common:0.5"),
            ("attr-fpmath_mode:bf16", "--attr-fpmath=bf16"),
            ("attr-post-ops:eltwise_hardswish+eltwise_bounded_relu:6+eltwise_soft_relu",
             "--attr-post-ops=hardswish:0.16666667:0.5+clip:0:6+soft_relu:1"),
            ("attr-post-ops:eltwise_relu:0.5:0:20+sum", "--attr-post-ops=relu:0.5+linear:20+sum"),
        ]:
            log = self.record("binary", self.BINARY, f"{logged} ,alg:binary_add,4x6:4x6,1")
            self.assertIn(f"{option} 4x6", self.imported(log))
        log = self.record("reorder", "src_f32::blocked:ab:f0 dst_u8::blocked:ab:f0",
                          "attr-oscale:0:4.000000 attr-zero-points:dst:0:128 ,,4x6,1")
        self.assertIn("--attr-scales=src:common:4.000000 --attr-zero-points=dst:common:128 4x6", self.imported(log))

    def test_lnorms_joint_scale_and_shift(self):
        self.assertIn("--flags=GCH 4x6", self.imported(self.record("layer_normalization", self.DATA, ",flags:GS,4x6,1")))

    def test_gradients_unlike_their_tensors_are_left_out(self):
        for primitive, data, gradients, rest in [
            ("softmax", ["src", "dst"], ["diff_dst"], ",alg:softmax_accurate axis:1,4x6,1"),
            ("softmax", ["data"], ["diff"], ",alg:softmax axis:1,4x6,1"),
            ("layer_normalization", ["src", "dst", "scale", "shift"], ["diff_src", "diff_scale"], ",flags:CH,4x6,1"),
            ("layer_normalization", ["data"], ["diff"], ",flags:,4x6,1"),
            ("prelu", ["data", "wei"], ["diff", "diff_wei"], ",,4x6:4x6,1"),
            ("eltwise", ["data"], ["diff"], ",alg:eltwise_exp alpha:0 beta:0,4x6,1"),
        ]:
            for mark, gradient, other in itertools.product(":_", gradients, ["bf16::blocked:ab", "f32::blocked:ba"]):
                alike = " ".join(f"{role}{mark}f32::blocked:ab::f0" for role in data + gradients)
                unlike = alike.replace(f" {gradient}{mark}f32::blocked:ab", f" {gradient}{mark}{other}")
                log = "".join(self.record(primitive, tensors, rest, "backward") for tensors in (alike, unlike))
                account = self.benchjit("import", "-", input=log).stderr
                self.assertIn("imported 1 problem: 1 call", account)
                self.assertIn(f"left out {primitive} calls whose gradients differ", account)

    def test_decimal_commas(self):
        for rest, ending in [
            ("alpha:2 beta:0,4x6,1,75", '--alpha=2 --beta=0 4x6_n"logged*1" # 1 call, 1.75 ms'),
            ("alpha:2 beta:0,24,1,5e-05", '--alpha=2 --beta=0 24_n"logged*1" # 1 call, 1.5e-05 ms'),
            ("alpha:0,25 beta:1,5,4x6,1,75", '--alpha=0.25 --beta=1.5 4x6_n"logged*1" # 1 call, 1.75 ms'),
            ("alpha:0,25 beta:1,5,24,1,75", '--alpha=0.25 --beta=1.5 24_n"logged*1" # 1 call, 1.75 ms'),
            ("alpha:2 beta:0,24,1.5,3 epochs left", '--beta=0 24_n"logged*1" # 1 call, 1.5 ms'),
            ("alpha:2 beta:0,24,2, done", '--beta=0 24_n"logged*1" # 1 call, 2 ms'),
        ]:
            log = self.record("eltwise", self.DATA, f",alg:eltwise_linear {rest}", start="onednn_verbose,1700000000,25")
            self.assertIn(ending, self.imported(log))
        log = self.record("binary", self.BINARY, "attr-scales:src0:0:0,25 attr-post-ops:sum:0,5 ,alg:binary_add,4x6:4x6,0,5")
        self.assertIn('src:common:0.25 --attr-post-ops=sum:0.5 4x6:4x6_n"logged*1" # 1 call, 0.5 ms', self.imported(log))


class LoggedProducts(CommandTest):
    def imported(self, weights, rest="dst:f32::blocked:ab::f0,,", source="f32::blocked:ab:"):
        log = f"onednn_verbose,v1,primitive,exec,cpu,matmul,brg_matmul:avx2,undef,src:{source}:f0 wei:{weights} {rest},4x64:64x48,1"
        line = self.benchjit("import", "-", input=log).stdout.splitlines()[-1]
        self.assertIn("passed:1", self.benchjit("--backend=ref", "--batch=-", input=line).stdout)
        return line

    def test_weights_that_were_packed_are_left_to_each_backend(self):
        for weights, tag in (("f32::blocked:ba::f0", "ba"), ("f32:a:blocked:ab::f0", "any"), ("f32:p:blocked:BA16a64b::f0", "any"),
                             ("s8:p:blocked:BA16a64b4a::f8:zpm2", "any")):
            self.assertIn(f"--stag=ab --wtag={tag} --dtag=ab 4x64:64x48", self.imported(weights))

    def test_the_bias_the_strides_and_the_attributes_are_kept(self):
        attributes = "attr-fpmath:bf16:true attr-scales:wei:3:f16:32x1 attr-zero-points:wei:3:u4:16x1 attr-post-ops:eltwise_relu"
        line = self.imported("u4::blocked:ba::f0", f"bia:bf16:a:blocked:ab::f0_mask2 dst:f32::blocked:ab::f0,{attributes},", "f32::blocked:ab:80x1")
        self.assertIn("--dt=f32:u4:f32 --stag=ab --wtag=ba --dtag=ab --strides=80x1:: --bia-dt=bf16 --bia_mask=2 --attr-fpmath=bf16:true "
                      "--attr-scales=wei:3:f16:32x1 --attr-zero-points=wei:3:u4:16x1 --attr-post-ops=relu 4x64:64x48", line)


class RoundTrip(PeerTest):
    PROBLEMS = """
        --prelu --dir=BWD_DW --stag=aBx8b:aBx8b 2x19x5:1x19x1
        --eltwise --dir=BWD_D --tag=axb --alg=elu_dst --alpha=0.25 --beta=0 2x3x5
        --binary --sdt=s8:u8 --ddt=s8 --alg=mul --attr-scales=src1:common:2 --attr-post-ops=sum:0.5+linear:2:1+add:f32:per_oc 2x3x5:1x3x1
        --binary --sdt= --ddt= --attr-scales= --attr-post-ops= --alg=select 2x3:2x3
        --reorder --ddt=s8 --stag=abx --dtag=xba --attr-scales=dst:per_dim_1 --attr-zero-points=dst:common:3 2x3x5
        --reduction --alg=norm_lp_sum --p=2 --eps=0.5 2x3x5:2x1x5
        --softmax --dir=FWD_I --alg=LOGSOFTMAX --axis=2 2x3x5
        --lnorm --dir=FWD_I,BWD_DW --flags=CH,GCM 2x3x5
        --matmul --dt=u8:s8:f32 --wtag=acb --bia-dt=f32 --bia_mask=4 --attr-scales=wei:per_oc --attr-post-ops=relu 2x3x64:1x64x5
        --matmul --dt=f32:s4:f32 --wtag=ab --bia-dt= --attr-post-ops= --attr-fpmath=strict:true --attr-scales=wei:per_ocic:f16:32x1 3x64:64x16
    """

    def calls_of(self, batch):
        done = self.benchjit("--mode=R", "--backend=onednn", "--batch=-", input=batch, env={**os.environ, "ONEDNN_VERBOSE": "1"})
        # A layout that oneDNN chose is marked with an a, and is imported as it was chosen.
        return done.stderr, sorted(re.sub(r":a(p?):blocked", r":\1:blocked", line).rsplit(",", 1)[0]
                                   for line in done.stderr.splitlines() if ",exec," in line)

    def test_a_listed_problem_makes_the_call_that_was_logged(self):
        self.require("onednn")
        log, calls = self.calls_of(self.PROBLEMS)
        self.assertEqual(len({call.split(",")[5] for call in calls}), 8)
        listing = self.benchjit("--mode=L", "--batch=-", input=self.benchjit("import", "-", input=log).stdout).stdout
        self.assertEqual(self.calls_of("\n".join(listing.splitlines()[:-1]))[1], calls)


class Models(CommandTest):
    def test_every_layer_can_be_generated_and_reads_alike_after_the_other_models(self):
        self.assertIn("skipped:0", self.benchjit("--mode=I", "--batch=nets/models").stdout)
        names = re.findall(r"--batch=(\S+)", (SOURCE / "inputs/nets/models").read_text())
        *alone, together = [repro_lines(self.benchjit("--mode=L", f"--batch={name}").stdout) for name in [*names, "nets/models"]]
        self.assertEqual(sum(alone, []), together)
