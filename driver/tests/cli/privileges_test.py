"""What a plugin may do, read past a tensor's end and pack its weights off the clock, is no way round a check."""
from flawed import PluginTest, seeds


class Overread(PluginTest):
    def touching(self, statement):
        return "--backend=" + self.prelu_plugin(f"""
            static void run(const benchjit_call* call) {{
              volatile char* end = (char*)call->dst + count * sizeof(float);
              prelu(call, SLOPE, call->dst);
              {statement};
            }}
            #define PLUGIN plugin.overread_bytes = 512""")

    def test_reading_is_allowed_as_far_as_declared(self):
        self.benchjit(self.touching("(void)end[511]"), "9:1", "100000:1")
        [result] = self.report(self.touching("(void)end[512]"), "9:1", status=1)["results"]
        self.assert_violation(result, "memory", "reading 513 bytes past the end of dst")

    def test_writing_is_not_even_of_what_was_there(self):
        for statement, detail in (("end[256] = 0", "wrote outside dst"), ("end[511] = 0", "wrote outside dst"),
                                  ("end[3] = end[3]", "writing 4 bytes past the end of dst")):
            for check in ("exact", "loose"):
                for result in self.report(self.touching(statement), f"--check={check}", "9:1", "100000:1", status=1)["results"]:
                    self.assert_violation(result, "memory", detail)

    def test_nor_on_the_path_for_misaligned_tensors(self):
        for distance in (256, 511, 5000):
            plugin = self.touching(f"if ((size_t)call->dst % 64 != 0) end[{distance}] = 0")
            for result in self.report(plugin, "64:1", "102400:1", status=1)["results"]:
                self.assert_violation(result, "memory", "dst")


class Packing(PluginTest):
    def packing(self, set_weights, run):
        return "--backend=" + self.prelu_plugin(f"""
            static float slope, kept[100000];
            static int is_done;
            static void set_weights(const benchjit_call* call) {{ {set_weights}; }}
            static void run(const benchjit_call* call) {{ {run}; }}
            #define KERNEL kernel->set_weights = set_weights""")

    def test_packing_the_weights_is_allowed(self):
        plugin = self.packing("slope = SLOPE", "prelu(call, slope, call->dst)")
        self.benchjit(plugin, "--inplace=false,true", "9:1", "100000:1", "--mode=F", "9:1")

    def test_work_that_a_timed_call_wouldnt_do(self):
        copy = "memcpy(call->dst, kept, count * sizeof(float))"
        for set_weights, run in (("prelu(call, SLOPE, call->dst)", "(void)call"),
                                 ("prelu(call, SLOPE, kept)", copy),
                                 ("is_done = 0", "if (!is_done) prelu(call, SLOPE, call->dst); is_done = 1"),
                                 ("is_done = 0", f"if (!is_done) prelu(call, SLOPE, kept); is_done = 1; {copy}")):
            plugin = self.packing(set_weights, run)
            for options in ([], ["--inplace=true"], ["--check=loose"], ["--mode=F", "--check-first=false"]):
                with self.subTest(set_weights=set_weights, run=run, options=options):
                    self.assert_wrong_values(self.report(plugin, *options, *seeds(2, "99:1", "100000:1"), status=1)["results"])

    def test_a_first_call_that_is_wrong(self):
        plugin = self.packing("is_done = 0", "if (is_done) prelu(call, SLOPE, call->dst); is_done = 1")
        self.assert_wrong_values(self.report(plugin, "99:1", status=1)["results"])
