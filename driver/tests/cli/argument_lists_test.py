"""Any C function is checked and timed from its argument list."""
import array

from command_line import SOURCE, CommandTest, repro_lines

RMS = "--lnorm --dir=FWD_I --flags=CM --eps=1e-6"
CROWDED = "crowded(-1," + "0.5," * 8 + f"{1 << 40},null,3,4,5,1e-5,dst,-2.5,src,cols)"
SOUND = [
    ("softmax(cols,dst,src)", "--softmax 7x100"),
    ("softmax(n,dst,src)", "--softmax 1x100"),
    ("softmax(cols,dst,src)", "--softmax --axis=2 2x3x50x1"),
    ("rms_norm(dst,src,scale,cols,eps)", f"{RMS} 2x5x300"),
    ("rms_norm(dst,src,scale,cols,eps)", f"{RMS} --inplace=true 5x300"),
    ("widen(src,dst,n)", "--reorder --sdt=s8 3x5x70"),
    ("dequantize(src,dst,src_scales,cols)", "--reorder --sdt=s8 --attr-scales=src:per_dim_0 9x70"),
    ("sum(src,n)", "--reduction 3x1000:1x1"),
    ("sum(src,cols)", "--reduction 6x10x30:6x1x1"),
    ("greatest(src,cols)", "--reduction --alg=max --sdt=s8 --ddt=s8 6x30:6x1"),
    ("add_bias(dst,src,src1,rows,cols)", "--binary 5x3x11:1x3x11"),
    ("add_bias(dst,src,src1,rows,cols)", "--binary 4x1:1x1"),
    ("leaky_relu_in_place(dst,n,alpha)", "--eltwise --alg=relu --alpha=0.3 --inplace=true 4x99"),
    ("relu_gradient(diff_src,diff_dst,src,n)", "--eltwise --dir=BWD_D --alg=relu 4x99"),
    (CROWDED, "--eltwise --alg=abs 4x99"),
]


class ArgumentLists(CommandTest):
    def setUp(self):
        super().setUp()
        self.execute("cc", "-O1", "-shared", "-fPIC", SOURCE / "driver/tests/cli/listed_functions.c", "-o", "k.so", "-lm")

    def result(self, function, problem, *options, status=0):
        [result] = self.report(f"--backend=./k.so:{function}", *options, *problem.split(), status=status)["results"]
        return result

    def test_each_form_is_checked_and_timed_in_one_command(self):
        for function, problem in SOUND:
            with self.subTest(function=function, problem=problem):
                result = self.result(function, problem, "--mode=F", "--fix-times-per-prb=3")
                self.assertEqual(result["status"], "passed")
                self.assertGreater(result["timing"]["median_ns"], 0)

    def test_the_timed_loop_does_the_whole_work(self):
        (self.folder / "in.1.bin").write_bytes(array.array("f", [-1, 2, -3, 4, -5, 6]).tobytes())
        for function, problem, expected in (("sum(src,cols)", "--reduction 3x2:3x1", [1, 1, 1]),
                                            (CROWDED, "--eltwise --alg=abs 3x2", [1, 2, 3, 4, 5, 6])):
            self.result(function, problem, "--mode=R", "--buffer-prefix=in", "--dump-prefix=out")
            self.assertEqual(list(array.array("f", (self.folder / "out.17.bin").read_bytes())), expected)

    def test_functions_of_different_forms_share_a_run_and_have_repro_lines(self):
        text = self.benchjit("--backend=./k.so:softmax( COLS, dst, src ),jit,./k.so:softmax(9,dst,src)", "--softmax", "1x9").stdout
        self.assertIn("passed:3", text)
        self.assertIn("softmax(cols,dst,src)", repro_lines(text)[0])
        (self.folder / "again").write_text("\n--reset ".join(repro_lines(text)))
        self.assertIn("passed:3", self.benchjit("--batch=again").stdout)

    def test_it_gets_every_check(self):
        problem = "--eltwise --alg=abs 4x99"
        self.assertGreater(self.result("softmax(cols,dst,src)", problem, status=1)["mismatches"]["count"], 0)
        for function, kind, detail in (("overruns(dst,src,cols)", "memory", "past the end of src.*called as overruns\\(dst,src,cols\\)"),
                                       ("softmax(cols,null,src,dst)", "crash", "called as softmax\\(cols,null,src,dst\\)"),
                                       ("writes_above(dst,src,cols)", "abi", "caller's stack was written, at entry rsp \\+ 64"),
                                       ("writes_above(dst,src,cols,1,2,3,4)", "abi", "at entry rsp \\+ 64"),
                                       ("clobbers(dst,src,cols)", "abi", "rbx")):
            violation = self.result(function, problem, status=1)["violations"][0]
            self.assertRegex(violation["kind"], kind)
            self.assertRegex(violation["detail"], detail)

    def test_ab_takes_them(self):
        self.benchjit("ab", "./k.so:softmax(cols,dst,src)", "jit", "--json=ab.json", "--budget=1", "--threads=1", "--softmax", "8x500")
        self.assertIn("faster", (self.folder / "ab.json").read_text())

    def test_what_a_list_cant_describe_is_declined_with_the_reason(self):
        for function, problem, reason in (
                ("rms_norm(dst,src,scale,cols,eps)", "--lnorm --flags=CM 4x9", "lacks variance, which --dir=FWD_I"),
                ("rms_norm(dst,src,scale,cols,eps)", "--lnorm --dir=FWD_I 4x9", "has scale, which this problem lacks"),
                ("softmax(n,dst,src)", "--softmax 4x9", "needs cols"),
                ("softmax(9,dst,src)", "--softmax 4x9", "needs cols"),
                ("add_bias(dst,src,src1,n,cols)", "--binary 4x9:1x9", "can't have n"),
                ("softmax(cols,dst,src,eps)", "--softmax 4x9", "this problem lacks"),
                ("sum(diff_src,diff_weights,diff_dst,src,weights,cols)", "--prelu --dir=BWD_DW 0x9:1x9", "needs rows"),
                ("softmax(cols,dst,src)", "--softmax --axis=0 4x9", "aren't the last dimension"),
                ("softmax(cols,dst,src)", "--softmax --stag=aBx8b 4x9", "layout of src"),
                ("softmax(cols,dst,src)", "--softmax --strides=16x1: 4x9", "strides"),
                ("softmax(cols,dst,src)", "--softmax --attr-post-ops=relu 4x9", "post-ops"),
                ("sum(src,cols)", "--reduction 4x9:1x9", "last dimensions"),
                ("sum(src,rows,cols)", "--reduction 4x9:4x1", "returns one result"),
                ("sum(src,cols)", "--reduction --ddt=bf16 4x9:4x1", "return bf16"),
                ("add_bias(dst,src,src1,rows,cols)", "--binary 2x3x4:1x3x1", "how src1 is broadcast"),
                ("sum(diff_src,diff_dst,src,weights,diff_weights,cols)", "--prelu --dir=BWD_DW 4x9:1x9", "needs rows")):
            with self.subTest(problem=problem):
                self.assertIn(reason, self.result(function, problem, status=2)["reason"])

    def test_a_list_needs_a_function_that_is_a_backend(self):
        self.assertIn("LIB:SYMBOL(", self.benchjit("--backend=sum(src,n)", "--reduction", "9:1", status=2).stderr)
        self.assertIn("no argument list", self.benchjit("--eltwise", "--alg=custom", "--reference=./k.so:sum(src)", "9", status=2).stderr)

    def test_a_bad_list_names_its_cause(self):
        for text, cause in (("(dst,source,n)", "'source'.*src.*cols"), ("(dst,,n)", "empty item"), ("()", "empty item"),
                            ("(dst,src", "must end at its"), ("(dst)x", "must end at its"), ("(1x)", "integer argument"),
                            ("(1e99)", "float argument"), ("(" + "n," * 32 + "n)", "at most 32")):
            self.assertRegex(self.benchjit(f"--backend=./k.so:sum{text}", "--reduction", "9:1", status=2).stderr, cause)
