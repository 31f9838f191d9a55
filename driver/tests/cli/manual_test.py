"""The manual's links lead somewhere, and its tutorial does what it shows."""
import json
import os
import re
import unittest

from command_line import BUILD, SOURCE, CommandTest, run_at_terminal

# Lines that depend on neither the clock nor the CPU.
KEY_LINE = re.compile(r"FAILED .*|  (?:wrong on [^:]*:|passes with .*|this is more .*)|\d+ passed, .*|lnorm dir=.*")


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", (SOURCE / page).read_text(), re.S | re.M)


def commands(transcript):
    """Each command, with the output that is shown for it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M)


def key_lines(output):
    return [found[0] for line in output.splitlines() if (found := KEY_LINE.match(line))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


class Links(unittest.TestCase):
    def test_every_link_names_a_file_and_a_heading_that_exist(self):
        for page in [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *SOURCE.glob("docs/*.md")]:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))


class Transcripts(CommandTest):
    def follow(self, command, shown):
        """Runs a command as a reader would, and requires the status and the key lines that the page shows."""
        done = run_at_terminal(["sh", "-c", command], self.folder, NO_COLOR="1", PATH=f"{BUILD}:{os.environ['PATH']}")
        context = f"{command}\n{done.stdout}"
        self.assertEqual(done.returncode, 1 if "FAILED" in shown else 0, context)
        for line in key_lines(shown):
            self.assertIn(line, key_lines(done.stdout), context)
        return done.stdout

    def test_the_tutorial(self):
        backends = json.loads(self.benchjit("info", "--json=-").stdout)["backends"]
        absent = [backend["name"] for backend in backends if not backend["found"]]
        assignments = ""
        outputs = []
        for language, text in blocks("docs/tutorial.md", "c|console"):
            if language == "c":
                (self.folder / re.match(r"/\* (\S+) \*/", text)[1]).write_text(text)
                continue
            for command, shown in commands(text):
                if re.match(r"\w+=", command):
                    assignments += command + "\n"
                    continue
                for peer in absent:
                    command = command.replace(f",{peer}", "")
                outputs.append((command, self.follow(assignments + command, shown)))

        failures = [output for _, output in outputs if "FAILED" in output]
        self.assertEqual(["passes with" in output for output in failures], [True, False])
        self.assertIn("came down to 1 distinct failure", failures[1])
        [(command, table)] = [each for each in outputs if "--mode=F" in each[0]]
        rivals = re.search(r"--backend=\S+", command)[0].split(",")[1:]
        self.assertEqual(re.findall(r"(?:faster|slower|same) +(\w+)", table), rivals, table)
        self.assertRegex(outputs[-1][1], r"0 slower, .* 0 newly failing, 0 missing")

    def test_the_readmes_failure(self):
        [source] = [text for _, text in blocks("docs/functions.md", "c") if "my_exp.c" in text]
        self.execute("cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", "my_exp.so", "-lm", input=source)
        [(command, shown)] = [commands(text)[0] for _, text in blocks("README.md", "console") if "FAILED" in text]
        self.assertIn("passes with", self.follow(command.removeprefix("build/"), shown))
