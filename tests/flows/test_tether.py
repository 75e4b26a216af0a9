import subprocess
import sys

import psutil

CALLER = """
import time
from shoal.flows.tether import tethered

with tethered(["sh", "-c", "(trap '' TERM; echo started; sleep 60) & wait"]):
    time.sleep(60)
"""


def test_nothing_outlives_a_caller_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", CALLER], stdout=subprocess.PIPE) as caller:
        assert caller.stdout.readline() == b"started\n"
        assert len(psutil.Process(caller.pid).children(recursive=True)) >= 3
        caller.kill()
        caller.communicate(timeout=20)  # The pipe closes only when every descendant has gone.
