"""The sizes and times by which calls are tuned."""

import os

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# A smaller copy is over before another thread has woken.
LEAST_BYTES_FOR_THREADS = 3 * 2**20
# A thread or a stream must move this much to be worth waking.
BYTES_PER_THREAD = 2 * 2**20
BYTES_PER_STREAM = 512 * 2**10
# A copy is cut into this many parts for each thread, so that those which wake early take more of it.
PARTS_PER_THREAD = 2
# From this size, the worker copies to the card while the caller is still filling shared memory.
LEAST_BYTES_TO_OVERLAP = 2**19
# The card is slow to read what is still in a core's own cache, so that copy takes only n threads for n² times this.
BYTES_PER_SQUARED_THREAD = 5 * 2**18
# Each thread then reports its progress after so many bytes or more, and at most so often.
BYTES_PER_REPORT = 2**20
REPORTS_PER_THREAD = 4
# How many others a thread wakes before it begins. Each costs it a system call.
WAKES_PER_THREAD = 3
MOST_THREADS = min(CORES, 16)
# The protocol allows 16.
MOST_STREAMS = min(CORES, 16)
# Up to this size, values follow their frame, and need no stream.
INLINE_BYTES = 256 * 2**10
# From this size, a result gets its pages while the worker computes. Smaller ones mostly reuse freed memory.
TOUCH_BYTES = 16 * 2**20
# A session is replaced once results that the program keeps have cost a loop so many copies. A new one costs dozens.
MOST_NEEDLESS_COPIES = 64

# For a worker's port to accept and greet.
CONNECT_SECONDS = 2.0
# A worker that runs a call speaks every second.
SILENCE_SECONDS = 10.0
# For how long an unused session keeps its memory and threads.
IDLE_SECONDS = 20.0
# For how long a way that did not work is left alone.
AVOID_SECONDS = 60.0
# How often a call is sent before it becomes a job.
MOST_TRIES = 3
MOST_TICKETS = 256
