"""Times the dashboard on simulated files, and prints Markdown tables."""

from argparse import ArgumentParser

from benchmarks.browser.clicks import clicks
from benchmarks.browser.gallery import galleries
from benchmarks.browser.history import histories
from benchmarks.browser.link import cold_links
from benchmarks.browser.load import many_readers, many_uploads, many_viewers
from benchmarks.browser.neighbours import neighbours

parser = ArgumentParser(prog="python -m benchmarks.browser", description=__doc__)
parts = ("clicks", "links", "pictures", "history", "viewers", "uploads", "neighbours", "readers")
parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
parser.add_argument(
    "--rows", nargs="+", type=int, default=[1_000, 1_000_000, 10_000_000], help="the first is the yardstick"
)
parser.add_argument("--repeats", type=int, default=3, help="a time is the median over this many fresh uploads")
parser.add_argument("--pause", type=int, default=1_200, metavar="MS", help="before each click (default 1200)")
options = parser.parse_args()
if "clicks" in options.parts:
    print(clicks(options.rows, options.repeats, options.pause), end="\n\n", flush=True)
if "links" in options.parts:
    print(cold_links(options.rows[:2]), end="\n\n", flush=True)
if "pictures" in options.parts:
    print(galleries(), end="\n\n", flush=True)
if "history" in options.parts:
    print(histories(), end="\n\n", flush=True)
if "viewers" in options.parts:
    print(many_viewers(), end="\n\n", flush=True)
if "uploads" in options.parts:
    print(many_uploads(), end="\n\n", flush=True)
if "neighbours" in options.parts:
    print(neighbours(), end="\n\n", flush=True)
if "readers" in options.parts:
    print(many_readers())
