"""Runs a command and prints its time, peak memory and output as JSON.

This is a process of its own because a child's peak memory starts from its parent's, which here is tiny.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"seconds": seconds, "peak": peak, "output": done.stdout}))
sys.exit(done.returncode)
