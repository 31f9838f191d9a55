"""Each way of getting benchjit, tried from outside the checkout."""
import json
import re
import shutil
import unittest

from command_line import BUILD, SOURCE, CommandTest


class Packaging(CommandTest):
    def install(self):
        """Moves the installation too, which must not matter."""
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved here")

    def check_program(self, prefix):
        self.assertIn("failed:0", self.execute(prefix / "bin/benchjit", "--isa=all", "--batch=smoke").stdout)
        self.assertIn(f"Batch files: {prefix.resolve()}/share", self.execute(prefix / "bin/benchjit", "info").stdout)
        found = [json.loads(self.execute(program, "info", "--json").stdout)["backends"]
                 for program in (prefix / "bin/benchjit", BUILD / "benchjit")]
        self.assertEqual(*[[backend["found"] for backend in backends] for backends in found])
        self.assertTrue((prefix / "share/bash-completion/completions/benchjit").is_file())

    def check_consumer(self, option):
        shutil.copytree(SOURCE / "driver/tests/packaging/consumer", self.folder / "consumer")
        self.execute("cmake", "-S", "consumer", "-B", "build", "-G", "Ninja", "-DCMAKE_UNITY_BUILD=ON", option)
        self.execute("cmake", "--build", "build", "--parallel", "2")
        self.assertEqual(self.execute("build/consumer").stdout, "0.881 1\n3 -2 7\n")

    def test_an_installation_runs_and_builds_a_plugin(self):
        prefix = self.install()
        self.check_program(prefix)
        shutil.copy(SOURCE / "driver/plugins/example.c", self.folder)
        self.execute("cc", "-shared", "-fPIC", f"-I{prefix}/include", "example.c", "-o", "example.so")
        self.assertIn("passed:1", self.execute(prefix / "bin/benchjit", "--backend=./example.so", "2x3x5:1x3").stdout)

    def test_find_package(self):
        self.check_consumer(f"-DCMAKE_PREFIX_PATH={self.install()}")

    def test_only_the_same_minor_version_is_compatible(self):
        shutil.copytree(SOURCE / "driver/tests/packaging/consumer", self.folder / "consumer")
        configure = ["cmake", "-S", "consumer", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.install()}"]
        refusal = self.execute(*configure, "-DBENCHJIT_VERSION=0.1", status=1).stderr
        self.assertIn('compatible with requested version "0.1"', " ".join(refusal.split()))
        own = re.search(r"\d+\.\d+", self.benchjit("--version").stdout)[0]
        self.execute(*configure, f"-DBENCHJIT_VERSION={own}")

    def test_an_old_onednn_means_no_peer(self):
        package = self.folder / "old/lib/cmake/dnnl"
        package.mkdir(parents=True)
        (package / "dnnl-config.cmake").write_text("add_library(DNNL::dnnl INTERFACE IMPORTED)")
        (self.folder / "version.cmake").write_text(
            "include(CMakePackageConfigHelpers)\n"
            f"write_basic_package_version_file({package}/dnnl-config-version.cmake VERSION 3.8.1\n"
            "  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)")
        self.execute("cmake", "-P", "version.cmake")
        # Every search but that of dnnl_ROOT is skipped, so that no newer oneDNN is found.
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.25)\nproject(peers C CXX)\ninclude(GNUInstallDirs)\n"
            f'add_custom_target(benchjit)\nadd_subdirectory("{SOURCE}/driver/plugins" plugins)')
        elsewhere = [f"-DCMAKE_FIND_USE_{paths}_PATH=OFF" for paths in ("CMAKE_ENVIRONMENT", "CMAKE_SYSTEM")]
        done = self.execute("cmake", "-B", "build", "-G", "Ninja", f"-Ddnnl_ROOT={self.folder}/old", *elsewhere)
        self.assertIn("needs oneDNN 3.9 or a later 3.x, and found only 3.8.1", done.stdout)
        self.assertNotIn("onednn.cpp", (self.folder / "build/build.ninja").read_text())

    def test_fetch_content(self):
        # A repository of the files as they are now, committed or not.
        git = ["git", f"--git-dir={self.folder}/benchjit.git", f"--work-tree={SOURCE}", "-c", "user.name=test", "-c", "user.email="]
        self.execute("git", "init", "--quiet", "--bare", "--initial-branch=main", "benchjit.git")
        self.execute(*git, "add", *[SOURCE / part for part in ("CMakeLists.txt", "kernels", "scripts")])
        self.execute(*git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=snapshot")
        self.check_consumer(f"-DBENCHJIT_URL=file://{self.folder}/benchjit.git")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "Debian's packaging tools aren't installed")
    def test_the_debian_package(self):
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        package, = self.folder.glob("benchjit_*.deb")
        self.assertRegex(self.execute("dpkg-deb", "--field", package, "Depends").stdout, "libgomp|libomp")
        self.execute("dpkg-deb", "--extract", package, "root")
        self.check_program(self.folder / "root/usr")
