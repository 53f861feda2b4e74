"""Measures the release build against a stand-in kernel. Needs `npm install` at the root."""

import os, pty, statistics, subprocess, tempfile, time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BINARY = str(HERE.parent / "target/release/cl-proxy")
OUTPUT_BYTES = 100_000_000


def median_ms(action, runs):
    def once():
        start = time.perf_counter()
        action()
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(runs))


def on_pty(prefix, script, measure):
    pid, fd = pty.fork()
    if pid == 0:
        command = prefix + ["sh", "-c", f"stty raw -echo; printf .; {script}"]
        os.execvp(command[0], command)
    os.read(fd, 1)
    result = measure(fd)
    os.close(fd)
    os.waitpid(pid, 0)
    return result


def echo_ms(fd):
    return median_ms(lambda: (os.write(fd, b"a"), os.read(fd, 1)), 2000)


def output_mb_per_s(fd):
    start, total_bytes = time.perf_counter(), 0
    while total_bytes < OUTPUT_BYTES:
        total_bytes += len(os.read(fd, 65536))
    return total_bytes / 1e6 / (time.perf_counter() - start)


with tempfile.TemporaryDirectory() as folder:
    paths = ["--socket", f"{folder}/loop.sock", "--state-dir", folder]
    kernel = subprocess.Popen(["node", HERE / "kernel.mjs", paths[1]], stdout=subprocess.PIPE)
    try:
        assert kernel.stdout.readline(), "the stand-in kernel did not start"
        for name, prefix in [("direct", []), ("proxied", [BINARY, "run", *paths, "--"])]:
            echo = on_pty(prefix, "exec cat", echo_ms)
            output = on_pty(prefix, "exec yes " + "x" * 79, output_mb_per_s)
            print(f"{name}: echo {echo:.3f} ms, output {output:.0f} MB/s")

        def hook():
            assert subprocess.run([BINARY, "hook", *paths], input=b"{}", stdout=subprocess.PIPE).stdout == b"ok"

        print(f"hook: {median_ms(hook, 300):.2f} ms")
    finally:
        kernel.terminate()
