"""Run every example in the package's docstrings, in the current folder. The exit status is the number that fail."""

import doctest
import pkgutil
import sys
from importlib import import_module

import nkt_hf


def examples():
    """Yield the doctest of each docstring that has one."""
    for module in pkgutil.walk_packages(nkt_hf.__path__[:1], "nkt_hf."):
        if module.name != "nkt_hf.__main__":
            found = doctest.DocTestFinder().find(import_module(module.name), extraglobs={"nkt_hf": nkt_hf})
            yield from (test for test in found if test.examples)


if __name__ == "__main__":
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in examples():
        runner.run(test)
    print(f"{runner.tries} statements")
    sys.exit(runner.failures)
