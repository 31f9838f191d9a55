"""The check data finds faults that need a rare value, a particular place, or a number too large for a narrow type."""
import array

from flawed import PluginTest, seeds


def rows_of(driver, shape):
    return [*driver.split(), f"{shape}:{shape.split('x')[0]}x1" if "reduction" in driver else shape]


class Values(PluginTest):
    def test_a_fault_on_one_bit_pattern_in_thirty_thousand(self):
        problem = ["--eltwise", "--alg=square", *seeds(5, "300000")]
        self.flawed("", *problem, status=0)
        self.assert_wrong_values(self.flawed("is_rarely_wrong", *problem))

    def test_our_gelu_gradient_where_its_slope_is_least(self):
        # Inputs on which an earlier formula was 9 or 10 ulp off, each on some ISA.
        cases = {-1.3838067: -0.054383904, -1.4532754: 0.48369834, -1.4814193: 1.938926, -1.3992496: -3.7901511}
        for number, values in ((1, cases.keys()), (145, cases.values())):
            (self.folder / f"in.{number}.bin").write_bytes(array.array("f", values).tobytes())
        self.benchjit("--isa=all", "--buffer-prefix=in", "--eltwise", "--dir=BWD_D", "--alg=gelu_tanh", "4")

    def test_distinct_values_grow_with_the_tensor(self):
        for options in ("--eltwise", "--eltwise --check=loose", "--reorder"):
            self.benchjit("--dump-prefix=data", *options.split(), "500000")
            values = array.array("I", (self.folder / "data.1.bin").read_bytes())
            self.assertGreater(len(set(values)), 400000, options)

    def test_s32_that_goes_through_f32(self):
        for algorithm in ("max", "sum", "mul"):
            for shape in ("1x2", "1x100", "40x5000"):
                problem = seeds(4, *rows_of(f"--reduction --sdt=s32 --ddt=s32 --alg={algorithm}", shape))
                self.flawed("", *problem, status=0)
                for flaw in ["loads_through_f32", "stores_through_f32"] + ["compares_in_f32"] * (algorithm == "max"):
                    with self.subTest(flaw=flaw, algorithm=algorithm, shape=shape):
                        self.assert_wrong_values(self.flawed(flaw, *problem))

    def test_squares_and_sums_that_overflow_f16(self):
        reduction = "--reduction --sdt=f16 --ddt=f16"
        for driver in ("--lnorm --dir=FWD_I --dt=f16", f"{reduction} --alg=mean", f"{reduction} --alg=norm_lp_sum --p=2"):
            for shape in ("1x4", "3x100", "40x5000"):
                with self.subTest(driver=driver, shape=shape):
                    problem = seeds(4, *rows_of(driver, shape))
                    self.flawed("", *problem, status=0)
                    self.assert_wrong_values(self.flawed("overflows_f16", *problem))


class Places(PluginTest):
    MAXIMA = ("--reduction --alg=max", "--softmax")

    def assert_found(self, driver, shape, places, *options, flaw="skips_a_place_in_the_maximum"):
        for place in places:
            with self.subTest(driver=driver, shape=shape, place=place):
                self.assert_wrong_values(self.flawed(f"{flaw}={place}", *options, *seeds(2, *rows_of(driver, shape))))

    def test_every_place_of_a_short_row(self):
        for driver in self.MAXIMA:
            self.assert_found(driver, "1x19", range(19))
            self.assert_found(driver, "1x100", (0, 1, 50, 98))
            self.assert_found(driver, "1x4096", (0, 777))
            self.assert_found(driver, "300x2000", (0, 1, 1234))

    def test_a_lost_term_of_a_narrow_norm(self):
        for driver in ("--reduction --sdt=f16 --ddt=f16 --alg=norm_lp_sum --p=2", "--lnorm --dir=FWD_I --dt=f16"):
            self.assert_found(driver, "2x4000", (0, 333), flaw="skips_a_place_in_the_sum")

    def test_a_lost_term_of_a_mean_that_is_rounded_to_an_integer(self):
        self.assert_found("--reduction --ddt=s32 --alg=mean", "1x1000", (0, 37), flaw="skips_a_place_in_the_sum")

    def test_a_long_rows_ends_and_the_cuts_between_threads(self):
        for driver in self.MAXIMA:
            self.assert_found(driver, "1x100003", (0, 17, 100002, 50000, 50001, 50002, 50016), "--threads=2")
            self.assert_found(driver, "3x30000", (0, 9999, 10000, 20000), "--threads=3")

    def test_a_relaxed_check_still_tries_a_rows_start(self):
        for shape in ("1x100", "2x100"):
            self.assert_found("--reduction --alg=max", shape, (0, 99), "--check=loose")
