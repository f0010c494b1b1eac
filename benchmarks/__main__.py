"""Times ge-rs beside ONNX Runtime, OpenVINO and rten-gemm, and prints a Markdown table."""

import argparse

from . import report
from .rows import ROWS, run_gemm_benchmark
from .timing import Settings


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of: {', '.join(ROWS)} (default: all)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument(
        "--no-peak", action="store_true", help="skip the FMA peak, which needs cargo"
    )
    parser.add_argument(
        "--write", action="store_true", help="rewrite docs/performance.md's results"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"no row is called {unknown[0]!r}: choose from {', '.join(ROWS)}")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    if options.write and options.rows:
        parser.error("--write replaces the whole table, so it takes no rows")

    settings = Settings(options.threads, options.rounds)
    machine, gigaflops = f"{report.processor()}, {settings.threads} threads", None
    if not options.no_peak:
        peak = run_gemm_benchmark(settings, [])[0]
        machine, gigaflops = f"{machine}, {peak['isa']}", peak["gigaflops"]
        if gigaflops:
            machine += f", with a measured FMA peak of {gigaflops:.0f} GFLOP/s"
    lines = [f"{machine}. {report.peers()}; {settings.rounds} rounds.\n", report.HEADER]
    print(*lines, sep="\n", flush=True)
    results = []
    for name in options.rows or ROWS:
        for result in ROWS[name](settings):
            results.append(result)
            lines.append(report.line(result, gigaflops))
            print(lines[-1], flush=True)
    if options.write:
        report.write_page("\n".join(lines), results)


if __name__ == "__main__":
    main()
