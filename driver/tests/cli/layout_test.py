"""What each folder may use, and what may stand at the top of the repository."""
import re
import subprocess
import unittest

from command_line import SOURCE

XBYAK_AND_OPENMP = r"xbyak/.*|omp\.h"
# The standard library's headers have no extension; these are the system's and the compiler's.
STANDARD = r"[a-z_]+"
SYSTEM = r"(sys/|linux/|asm/)?(?!omp\.h|xnnpack\.h|pthreadpool\.h|dnnl|onnxruntime)[a-z0-9_]+\.h"

# The first folder that holds a file gives its rule.
MAY_INCLUDE = {
    "reference": rf"{STANDARD}|immintrin\.h|reference/.*",
    "kernels": rf"{STANDARD}|{SYSTEM}|{XBYAK_AND_OPENMP}|benchjit/.*",
    "driver/plugins": rf"{STANDARD}|{SYSTEM}|benchjit_plugin\.h|peer_support\.hpp|onnxruntime.*|onednn/.*|(oneapi/dnnl/)?dnnl.*|xnnpack\.h|pthreadpool\.h",
    "driver": rf"{STANDARD}|{SYSTEM}|{XBYAK_AND_OPENMP}|(benchjit|reference|driver|fmt|CLI|nlohmann|Zydis)/.*|html_page\.hpp",
}

# A folder may use itself and the folders of earlier layers. What stands in no layer, such as a public header of the
# library, may be used by all. A folder of the library's public headers belongs with its sources.
LAYERS = {
    "driver/": [["base"], ["plugins"], ["model"], ["input", "harness", "report"], ["drivers"], ["run"], ["explore"], ["commands"]],
    "driver/report/": [["text"], ["json", "analysis"], ["formats"]],
    "kernels/src/": [["emit"], ["math"], ["engine"], ["ops"], ["matmul"]],
    "reference/": [["core"], ["ops"]],
}


def includes(text):
    return re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', text, re.M)


def product_files():
    return {str(file.relative_to(SOURCE)): file.read_text() for top in ("reference", "kernels", "driver")
            for file in (SOURCE / top).rglob("*")
            if file.suffix in (".cpp", ".hpp", ".c", ".h") and "tests" not in file.relative_to(SOURCE).parts}


def out_of_order(path, text):
    """The includes that reach into a later layer, or another folder of the same one."""
    def home(header):
        if header.startswith(("driver/", "reference/")):
            return header
        return "kernels/src/" + header.removeprefix("kernels/src/").removeprefix("kernels/include/").removeprefix("benchjit/")

    def place(file, top):
        folder = file.removeprefix(top).split("/")[0] if file.startswith(top) else None
        return next(((depth, folder) for depth, layer in enumerate(LAYERS[top]) if folder in layer), None)

    def is_allowed(user, used):
        return user is None or used is None or used == user or used[0] < user[0]

    return [header for header in includes(text)
            if not all(is_allowed(place(home(path), top), place(home(header), top)) for top in LAYERS)]


def strays(path, text):
    """The includes that break the rule for a file, given relative to the repository."""
    rule = next(rule for folder, rule in MAY_INCLUDE.items() if path.startswith(folder + "/"))
    private = SOURCE / path.split("/")[0] / "src"
    return [header for header in includes(text)
            if ".." in header or not (re.fullmatch(rule, header) or (private / header).is_file())]


class Layout(unittest.TestCase):
    def test_each_folder_includes_only_what_it_may(self):
        found = {path: strays(path, text) for path, text in product_files().items()}
        self.assertGreater(len(found), 100)
        self.assertEqual({file: headers for file, headers in found.items() if headers}, {})

    def test_each_folder_uses_only_the_layers_before_it(self):
        found = {path: out_of_order(path, text) for path, text in product_files().items()}
        self.assertEqual({path: headers for path, headers in found.items() if headers}, {})

    def test_every_folder_is_in_a_layer(self):
        for top, layers in LAYERS.items():
            folders = {path.removeprefix(top).split("/")[0] for path in product_files() if re.match(f"{top}[^/]*/", path)}
            self.assertLessEqual(folders, {folder for layer in layers for folder in layer}, top)

    def test_the_engine_and_the_harness_know_nothing_of_prelu(self):
        shared = ("kernels/src/engine/", "driver/harness/")
        self.assertEqual([path for path, text in product_files().items() if path.startswith(shared) and "prelu" in text.lower()], [])

    def test_the_order_catches_a_stray(self):
        for path, header in [("driver/input/a.cpp", "driver/harness/plugin.hpp"), ("driver/model/a.cpp", "driver/drivers/driver_table.hpp"),
                             ("driver/report/text/a.cpp", "driver/report/json/json_writer.hpp"), ("kernels/src/engine/plan/a.cpp", "ops/a.hpp"),
                             ("kernels/include/benchjit/emit/a.hpp", "benchjit/math/activations.hpp"), ("reference/core/a.cpp", "reference/ops/a.hpp")]:
            self.assertEqual(out_of_order(path, f'#include "{header}"'), [header])

    def test_the_rules_catch_a_stray(self):
        for path, header in [("reference/a.cpp", "benchjit/tensor.hpp"), ("reference/a.cpp", "omp.h"),
                             ("kernels/src/a.cpp", "reference/core/numbers.hpp"), ("kernels/src/a.cpp", "fmt/core.h"),
                             ("driver/plugins/a.cpp", "benchjit/isa.hpp"), ("driver/a.cpp", "xnnpack.h")]:
            self.assertEqual(strays(path, f'#include "{header}"'), [header])

    @unittest.skipUnless((SOURCE / ".git").exists(), "this is no git checkout")
    def test_the_top_level_holds_nothing_else(self):
        tracked = subprocess.check_output(["git", "-c", "safe.directory=*", "ls-files"], cwd=SOURCE, text=True).splitlines()
        self.assertLessEqual({path.split("/")[0] for path in tracked if not path.startswith(".")},
                             {"reference", "kernels", "driver", "inputs", "scripts", "docs", "CMakeLists.txt", "README.md", "CHANGELOG.md"})
