"""count_results.py JUNIT_FILE...: prints how many test cases passed, failed and were skipped."""

import sys
from collections import Counter
from xml.etree import ElementTree


def verdict(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


if __name__ == "__main__":
    cases = (case for path in sys.argv[1:] for case in ElementTree.parse(path).iter("testcase"))
    counts = Counter(map(verdict, cases))
    print(counts["passed"], counts["failed"], counts["skipped"])
