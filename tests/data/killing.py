"""Kills a piece of work part-way through its changes to the store."""

import subprocess
import sys

_SCRIPT = """
import itertools, os, shutil, signal, sys
{imports}

home = os.environ["GAYAU_HOME"]
for last in itertools.count(1):
    os.environ["GAYAU_HOME"] = shutil.copytree(home, f"{{home}}-{{last:03}}")
    if not os.fork():
        steps = itertools.count(1)
        def die(event, _):
            if event in {events!r} and next(steps) == {every} * last:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(die)
        {name}(*sys.argv[1:])
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


def kill_at_each_step(work, *paths, events, every=1):
    """Runs `work` on numbered copies of the home, killing each `every` events later, until one finishes."""
    imports = f"from {work.__module__} import {work.__name__}"
    script = _SCRIPT.format(imports=imports, name=work.__name__, events=events, every=every)
    subprocess.run([sys.executable, "-c", script, *paths], check=True)
