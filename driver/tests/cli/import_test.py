"""benchjit import, and the batch files of real models."""
import os
import re
import unittest

from command_line import SOURCE, CommandTest
from run_test import BENCHDNN, repro_lines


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
        log = [call + call + ". Done.", call.replace(",cpu,", ",gpu:0,"), call.replace("prelu", "matmul").replace("0.5", "3"),
               call.replace("abc::f0 wei", "abc:40x4x1:f0 wei"), "ov_cpu_verbose,exec,cpu,relu"]
        done = self.benchjit("import", "-", input="\n".join(log))
        for account in ["imported 1 problem: 2 calls, 20.0%", "left out matmul: 1 call, 60.0%", "left out GPU calls: 1 call, 10.0%",
                        "left out calls on strided tensors: 1 call, 10.0%", "left out ov_cpu_verbose lines"]:
            self.assertIn(account, done.stderr)
            self.assertIn(account, done.stdout)
