# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: judge.py SKIPS RESULTS [OPTION OF THE SUITE...]

Runs rdma-core's pyverbs suite, which must be on the module path. Writes "pass NAME" or
"fail NAME" to RESULTS for each case but the expected skips. A skip that no pattern in SKIPS
matches is a failure, and so are a match that does not skip and a pattern with no match.
"""
import fnmatch
import importlib
import sys
import unittest
from pathlib import Path


def cases_of(suite: unittest.TestSuite) -> list[unittest.TestCase]:
    cases: list[unittest.TestCase] = []
    for part in suite:
        cases += cases_of(part) if isinstance(part, unittest.TestSuite) else [part]
    return cases


def load_cases() -> list[unittest.TestCase]:
    importlib.import_module("args_parser").parser.parse_args()
    package = importlib.import_module("tests")
    return cases_of(unittest.defaultTestLoader.loadTestsFromModule(package))


def name_of(case: unittest.TestCase) -> str:
    return case.id().removeprefix("tests.")


def fault_of(case: unittest.TestCase, listed: bool) -> str | None:
    """Runs the case, and says what is wrong with its outcome."""
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    if not result.wasSuccessful():
        return "".join(trace for _, trace in result.errors + result.failures)
    if result.skipped and not listed:
        return f"an unlisted skip: {result.skipped[0][1]}"
    if listed and not result.skipped:
        return "passes, but is listed as a skip"
    return None


def main() -> int:
    skips, results = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
    patterns = [line.split()[0] for line in skips.read_text().splitlines()
                if line and not line.startswith("#")]
    cases = load_cases()
    names = [name_of(case) for case in cases]
    faults = [pattern for pattern in patterns if not fnmatch.filter(names, pattern)]
    for pattern in faults:
        print(f"{pattern} matches no case")
    passes = []
    # Each case is dropped once it has run, since its verbs objects live as long as it does.
    for name in names:
        listed = any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)
        if (fault := fault_of(cases.pop(0), listed)) is not None:
            faults.append(name)
            print(f"{name}: {fault}", flush=True)
        elif not listed:
            passes.append(name)

    print(f"{len(names)} cases: {len(passes)} passed, {len(faults)} failed")
    results.write_text("".join([f"pass {name}\n" for name in passes] +
                               [f"fail {name}\n" for name in faults]))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
