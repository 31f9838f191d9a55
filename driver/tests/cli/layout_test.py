"""What each folder may use, and what may stand at the top of the repository."""
import re
import subprocess
import unittest

from command_line import SOURCE

XBYAK_AND_OPENMP = r"xbyak/.*|omp\.h"
# The standard library's headers have no extension; these are the system's and the compiler's.
STANDARD = r"[a-z_]+"
SYSTEM = r"(sys/|linux/|asm/)?(?!omp\.h|xnnpack\.h|pthreadpool\.h|dnnl)[a-z0-9_]+\.h"

# The first folder that holds a file gives its rule.
MAY_INCLUDE = {
    "reference": rf"{STANDARD}|reference/.*",
    "kernels": rf"{STANDARD}|{SYSTEM}|{XBYAK_AND_OPENMP}|benchjit/.*",
    "driver/plugins": rf"{STANDARD}|{SYSTEM}|benchjit_plugin\.h|(oneapi/dnnl/)?dnnl.*|xnnpack\.h|pthreadpool\.h",
    "driver": rf"{STANDARD}|{SYSTEM}|{XBYAK_AND_OPENMP}|(benchjit|reference|driver|fmt|CLI|nlohmann|Zydis)/.*|html_page\.hpp",
}


def strays(path, text):
    """The includes that break the rule for a file, given relative to the repository."""
    rule = next(rule for folder, rule in MAY_INCLUDE.items() if path.startswith(folder + "/"))
    private = SOURCE / path.split("/")[0] / "src"
    return [header for header in re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', text, re.M)
            if ".." in header or not (re.fullmatch(rule, header) or (private / header).is_file())]


class Layout(unittest.TestCase):
    def test_each_folder_includes_only_what_it_may(self):
        files = [file.relative_to(SOURCE) for top in ("reference", "kernels", "driver") for file in (SOURCE / top).rglob("*")
                 if file.suffix in (".cpp", ".hpp", ".c", ".h")]
        found = {str(file): strays(str(file), (SOURCE / file).read_text()) for file in files if "tests" not in file.parts}
        self.assertGreater(len(found), 100)
        self.assertEqual({file: headers for file, headers in found.items() if headers}, {})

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
