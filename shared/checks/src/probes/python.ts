/** Loaded by every Python process of a test command. It makes pytest and unittest report, and go on past a failure. */
export const PYTHON_SITE = String.raw`
import atexit, json, os, re, sys, time

def excuse(path):
    """The report tells of a failure. Were the exit status to do so too, the rest of "a && b" would never run."""
    with open(path, "rb") as report:
        if re.search(rb'<(failure|error) |"status": "failed"', report.read()):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)

def claim(suffix):
    """A runner that a test starts must not report."""
    os.environ.pop("PYTEST_ADDOPTS", None)
    path = "%s/%d.%s" % (os.environ.pop("OPAV_REPORTS"), time.monotonic_ns(), suffix)
    open(path, "w").close()
    atexit.register(excuse, path)
    return path

def watch_unittest():
    import unittest
    run, start = unittest.TextTestRunner.run, unittest.TestResult.startTest

    def started(result, test):
        result.__dict__.setdefault("opav_started", []).append(test.id())
        start(result, test)

    def reporting(runner, suite):
        if "OPAV_REPORTS" not in os.environ:
            return run(runner, suite)
        path, runner.failfast = claim("cases"), False
        result = run(runner, suite)
        cases = {name: {"status": "passed"} for name in getattr(result, "opav_started", [])}
        for test, _ in result.skipped + result.expectedFailures:
            cases[test.id()] = {"status": "skipped"}
        for test in result.unexpectedSuccesses:
            cases[test.id()] = {"status": "failed", "message": "Unexpected success"}
        for test, message in result.failures + result.errors:
            broken = type(test).__name__ in ("_FailedTest", "_ErrorHolder")
            cases[getattr(test, "test_case", test).id()] = {"status": "failed", "broken": broken, "message": message}
        with open(path, "w") as report:
            report.writelines(json.dumps(dict(case, name=name)) + "\n" for name, case in cases.items())
        return result

    unittest.TextTestRunner.run, unittest.TestResult.startTest = reporting, started

if "OPAV_REPORTS" in os.environ:
    words = [os.path.basename(word) for word in getattr(sys, "orig_argv", sys.argv)[:4]]
    if "pytest" in words and "pip" not in words and "install" not in words and "run" not in words:
        options = os.environ.get("PYTEST_ADDOPTS", "").split()
        only = [path for path in os.environ.get("OPAV_ONLY_FILES", "").splitlines() if os.path.isfile(path)]
        if only and os.environ.get("OPAV_ONLY_NAMES"):
            only += ["-k", os.environ["OPAV_ONLY_NAMES"].replace("|", " or ")]
        sys.argv.extend(options + ["--junitxml=" + claim("xml")] + only)
    elif any("test" in word for word in words):
        watch_unittest()
`;
