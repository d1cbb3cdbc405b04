"""One timed call of the Python client. clients.ts says what the arguments and the answer are."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from nfft_service import Client

spec, nodes, samples = json.loads(sys.argv[1]), np.load(sys.argv[2]), np.load(sys.argv[3])
client = Client()
client.workers()
start = time.perf_counter()
result = client.run(**spec, nodes=nodes, samples=samples)
ms = 1000 * (time.perf_counter() - start)
print(json.dumps({"id": result.job.id, "ms": ms}))
print(Path("/proc/self/status").read_text())
