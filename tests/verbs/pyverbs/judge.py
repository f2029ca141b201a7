# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: judge.py SKIPS RESULTS [OPTION OF THE SUITE...]

Runs rdma-core's pyverbs suite, which must be on the module path. Writes "pass NAME" or
"fail NAME" to RESULTS for each case but the expected skips. A skip that no pattern in SKIPS
matches is a failure, and so are a match that does not skip and a pattern with no match.

Python's cycle collector can close a context before its objects, and pyverbs then crashes. So the
collector is off, and each module of the suite runs in a process of its own, whose end frees them.
"""
import faulthandler
import fnmatch
import gc
import importlib
import itertools
import multiprocessing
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


def run_module(cases: list[unittest.TestCase], patterns: list[str], results: Path) -> None:
    faulthandler.enable()
    gc.disable()
    # Each case is dropped once it has run, since its verbs objects live as long as it does.
    while cases:
        name = name_of(cases[0])
        listed = any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)
        if (fault := fault_of(cases.pop(0), listed)) is not None:
            record(results, name, fault)
        elif not listed:
            record(results, name)


def record(results: Path, name: str, fault: str | None = None) -> None:
    if fault is not None:
        print(f"{name}: {fault}", flush=True)
    with results.open("a") as file:
        print("pass" if fault is None else "fail", name, file=file)


def main() -> int:
    skips, results = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
    patterns = [line.split()[0] for line in skips.read_text().splitlines()
                if line and not line.startswith("#")]
    results.write_text("")
    modules = [(module, list(cases)) for module, cases in
               itertools.groupby(load_cases(), lambda case: name_of(case).split(".")[0])]
    names = [name_of(case) for _, cases in modules for case in cases]
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            record(results, pattern, "matches no case")
    for module, cases in modules:
        process = multiprocessing.get_context("fork").Process(
            target=run_module, args=(cases, patterns, results))
        process.start()
        process.join()
        if process.exitcode:
            record(results, module, f"ended with status {process.exitcode}")

    outcomes = [line.split()[0] for line in results.read_text().splitlines()]
    print(f"{len(names)} cases: {outcomes.count('pass')} passed, {outcomes.count('fail')} failed")
    return 1 if "fail" in outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
