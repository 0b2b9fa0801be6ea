"""Generates a history of the sample project, in pushes, with faults planted at known commits."""

import random
from dataclasses import dataclass

from sample_project import project_files, with_function

MODULES = {"shapes": ("area", "perimeter"), "words": ("letters", "vowels"), "sums": ("total", "mean")}
SCENARIOS = ("compile", "link", "test", "header", "overlap", "stretch", "revert", "port", "flake", "machine")
FLAKE_RATES = (0.1, 0.3, 0.5)
LARGEST_PUSH = 32

# Each line of the file is one run's fate, so a flake is the same whenever the seed is.
FLAKY_TEST = "RUN: sh %S/../../fate.sh {folder}/fates\n"
FATE = ('[ -s "$1" ] || exit 0\nfate=$(head -n 1 "$1"); sed -i 1d "$1"\n'
        '[ "$fate" = pass ] || { echo "race.cpp:7: error: the other thread came first"; exit 1; }\n')


@dataclass
class Fault:
    """Replacing `sound` by `broken` in `path` brings it."""
    path: str
    sound: str
    broken: str
    seen_in: str  # The file that the error names, or the test that fails.
    name: str = ""  # What a compiler's or linker's error says.
    tests: str = ""  # What the names of the tests that it breaks begin with.
    sha: str = ""

    def explains(self, incident):
        if self.name:
            return self.name in incident["headline"]
        return any(test.startswith(self.tests) for test in incident["cause"]["tests"])


class History:
    def __init__(self, seed, upstream):
        self.random = random.Random(seed)
        self.upstream = upstream
        self.scenario = SCENARIOS[seed % len(SCENARIOS)]
        self.functions = {module: list(functions) for module, functions in MODULES.items()}
        self.free_sites = [(module, name) for module, names in MODULES.items() for name in names]
        self.random.shuffle(self.free_sites)
        self.planted = []  # The faults that a build will meet.
        self.serial = 0

    def begin(self, folder):
        files = project_files(MODULES) | {"fate.sh": FATE}
        if self.scenario == "flake":
            files[f"test/{self.random.choice(list(MODULES))}/race.test"] = FLAKY_TEST.format(folder=folder)
        self.upstream.push(files, "Begin")

    def unique(self, word):
        self.serial += 1
        return f"{word}_{self.serial}_x"

    def reword(self, path):
        """A comment at the top moves every line."""
        self.upstream.commit({path: f"// {self.unique('note')}\n" + self.upstream.read(path)}, f"Reword {path}")

    def innocent(self):
        module = self.random.choice(list(MODULES))
        name = self.random.choice(self.functions[module])
        paths = [f"lib/{module}/{name}.cpp", f"test/{module}/{name}.test", f"include/{module}.h", "README.md",
                 "lib/core/scaled.cpp", "include/core.h", None]
        (path,) = self.random.choices(paths, [40, 17, 15, 15, 4, 2, 7])
        self.reword(path) if path else self.add_function(module)

    def add_function(self, module, spoil=lambda name, files: None):
        """A commit that needs a port."""
        name = self.unique("added")
        self.functions[module].append(name)
        files = with_function(module, self.functions[module])
        spoil(name, files)
        return self.upstream.commit(files, f"Add {name}")

    def fault(self, kind):
        module, name = self.free_sites.pop()
        source, test, word = f"lib/{module}/{name}.cpp", f"test/{module}/{name}.test", self.unique("lost")
        if kind == "compile":
            return Fault(source, "scaled(size)", f"scaled({word})", source, word)
        if kind == "link":
            return Fault(source, "  return scaled(", f"  int {word}(int);\n  return {word}(", source, word)
        if kind == "expectation":
            return Fault(test, "= 6", "= 7", source, tests=f"{module} :: {name}.test")
        if kind == "test":
            return Fault(source, "scaled(size)", "scaled(size + 1)", test, tests=f"{module} :: {name}.test")
        # The rest break what others include or call, so the error is in a file that the culprit doesn't touch.
        offset = f"{module}_offset"
        return self.random.choice([
            Fault(f"include/{module}.h", offset, word, source, offset),
            Fault(f"include/{module}.h", "offset = 0", "offset = 1", source, tests=f"{module} :: "),
            Fault("lib/core/scaled.cpp", "int scaled(", f"int {word}(", source, "scaled"),
            Fault("lib/core/scaled.cpp", "size * 2", "size * 3", source)])

    def any_fault(self):
        return self.fault(self.random.choice(["compile", "link", "test", "expectation"]))

    def replace(self, path, old, new, subject):
        assert old in self.upstream.read(path)
        return self.upstream.commit({path: self.upstream.read(path).replace(old, new)}, subject)

    def bring(self, fault):
        fault.sha = self.replace(fault.path, fault.sound, fault.broken, "Rework something")

    def plant(self, fault):
        self.bring(fault)
        self.planted.append(fault)

    def mend(self, fault, subject="Fix the build"):
        self.replace(fault.path, fault.broken, fault.sound, subject)

    def plant_in_new_source(self):
        module, word = self.random.choice(list(MODULES)), self.unique("lost")
        fault = Fault("", "scaled(size)", f"scaled({word})", "", word)

        def spoil(name, files):
            fault.path = f"lib/{module}/{name}.cpp"
            files[fault.path] = files[fault.path].replace(fault.sound, fault.broken)

        fault.sha = self.add_function(module, spoil)
        self.planted.append(fault)

    def threads(self):
        """The scenario's commits, as lists that each keep their order."""
        simple = {"compile": "compile", "link": "link", "header": "header",
                  "test": self.random.choice(["test", "expectation"])}
        fault = self.fault(simple[self.scenario]) if self.scenario in simple else self.any_fault()
        main = [lambda: self.plant(fault)]
        threads = [main] + [[lambda: self.reword(fault.seen_in)]] * self.random.choice([0, 1, 1, 2])
        if self.scenario == "overlap":
            threads.append([lambda: self.plant(self.any_fault())])
        if self.scenario == "stretch":
            hider = self.fault("compile")
            threads.append([lambda: self.bring(hider), lambda: self.mend(hider)])
        if self.scenario == "revert":
            # Half of the time it is the same change, which comes back.
            first = self.random.choice([fault, self.any_fault()])
            main[:0] = [lambda: self.bring(first),
                        lambda: self.mend(first, f'Revert "Rework something"\n\nThis reverts commit {first.sha}.')]
        if self.scenario == "port":
            threads.append([lambda: self.add_function(self.random.choice(list(MODULES)))])
            if self.random.random() < 0.5:
                main[0] = self.plant_in_new_source
        return threads

    def push(self, threads=(), largest=2):
        """Pushes the threads' commits, interleaved at random with innocent ones."""
        threads = [list(thread) for thread in threads]
        turns = [thread for thread in threads for _ in thread]
        turns += [None] * (self.random.randint(1, largest) - len(turns))
        self.random.shuffle(turns)
        for thread in turns:
            thread.pop(0)() if thread else self.innocent()
        self.upstream.push()
