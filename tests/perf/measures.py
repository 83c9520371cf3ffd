"""The measurements. Each call is one run, and notes its samples under a key and a tool."""

import math
import shutil
import sys
import time
from collections import Counter, defaultdict
from contextlib import contextmanager

from tests.perf import load, scripts
from tests.perf.tools.goldlabel import Goldlabel
from tests.perf.tools.label_studio import LabelStudio
from tests.perf.tools.potato import Potato
from tests.support import scripted

PEERS = (Potato, LabelStudio)
SIDE_BY_SIDE = ("submit", "crowd", "import", "export", "start", "script")
RESEARCHERS_PAGES = (
    *("", "items/", "items/?q=Reply+777.", "items/?page=99999", "rounds/", "rounds/1/"),
    *("people/", "adjudicate/", "scheme/", "models/", "releases/", "analysis/", "plan/", "report/"),
)
PATIENCE = 60
JOBS = {
    "a report": lambda boss: boss.open("report/"),
    "a release": scripted.Researcher.start_release,
    "a draw": scripted.Researcher.start_draw,
}


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        self.samples, self.versions = defaultdict(list), {}
        self.made = 0

    def size(self, full):
        return max(round(full * self.options.scale), 100)

    def wants(self, *names):
        return any(name in self.options.only for name in names)

    def note(self, key, tool, value):
        if value is not None:
            self.samples[key, tool.name].append(value)
            print(f"{tool.name}: {key} {value:,.2f}", file=sys.stderr)

    @contextmanager
    def new(self, kind):
        self.made += 1
        folder = self.folder / str(self.made)
        with kind(folder, self.options) as tool:
            if kind in PEERS and kind.name not in self.versions:
                self.versions[kind.name] = tool.version()
            yield tool
        shutil.rmtree(folder)


def side_by_side(bench, kind):
    with bench.new(kind) as tool:
        count, rated = bench.size(10_000), []
        bench.note("import", tool, tool.load(count))
        if bench.wants("start") or kind is Goldlabel:
            tool.stop()
            bench.note("start", tool, tool.start())
        if bench.wants("export") and kind is not Potato:
            bench.note("export", tool, tool.export())
        if bench.wants("submit"):
            work = load.alone(*tool.raters(1), most=min(300, count // 4))
            bench.note("p50", tool, work.percentile(50))
            bench.note("p95", tool, work.percentile(95))
            rated += work.items
        if bench.wants("crowd"):
            with load.meanwhile(tool.raters(20), most=count) as work:
                time.sleep(max(10 * min(bench.options.scale, 1), 3))
            rated += work.items
            bench.note("rate", tool, len(work.items) / work.seconds)
            bench.note("errors", tool, len(work.errors))
            bench.note("overrated", tool, sum(n > 3 for n in Counter(rated).values()))
        if bench.wants("script") and not bench.samples["script", tool.name]:
            bench.note("script", tool, scripts.kilobytes(*tool.raters(1)))
        if kind is Goldlabel:
            tool.check(rated)


def report(bench):
    with bench.new(Goldlabel) as tool:
        file = tool.write(bench.size(100_000), flag_count=12, raters=3)
        scripted.import_items(tool.installation, file, flag_count=12)
        seconds, _ = tool.installation.measure("report", "s", "--format", "json")
        bench.note("report", tool, seconds)
    if Potato in bench.options.kinds:
        with bench.new(Potato) as tool:
            bench.note("report", tool, tool.interval(100))


def busy(bench):
    """An import in the browser, from the upload to its end, and other jobs, while people rate."""
    with bench.new(Goldlabel) as tool:
        tool.load(first := bench.size(10_000))
        tool.start()
        boss, rated, most = tool.researcher(), [], bench.size(10_000) // 2
        for key, count, people, pause in [("busy", 100_000, 1, 0.05), ("crowded", 20_000, 20, 1)]:
            file = tool.write(bench.size(count), first)
            first += bench.size(count)
            with load.meanwhile(tool.raters(people), pause, most) as work:
                boss.wait(boss.start_import(file))
                time.sleep(pause * 2)
            assert f"{first:,}" in boss.wait(boss.open()).text, "the import did not arrive"
            bench.note(key, tool, max(work.milliseconds))
            bench.note(f"{key} errors", tool, len(work.errors))
            rated += work.items
        for key, start in JOBS.items():
            with load.meanwhile(tool.raters(1), 0.05, most) as work:
                boss.wait(start(boss))
                time.sleep(0.2)
            assert not work.errors
            bench.note(key, tool, max(work.milliseconds))
            rated += work.items
        tool.check(rated)


def add(bench):
    """The big study is made once, so this takes all its runs itself."""
    with bench.new(Goldlabel) as full:
        full.load(first := bench.size(120_000))
        for _ in range(bench.options.runs):
            file = full.write(bench.size(1000), first)
            first += bench.size(1000)
            with bench.new(Goldlabel) as empty:
                for key, tool in (("add to empty", empty), ("add to full", full)):
                    bench.note(key, tool, scripted.import_items(tool.installation, file)[0])


def million(bench):
    """Each size is imported and exported once. The submits are runs, in turn."""
    with bench.new(Goldlabel) as small, bench.new(Goldlabel) as middle, bench.new(Goldlabel) as big:
        small.load(bench.size(10_000))
        for key, tool, full in (("middle", middle, 100_000), ("big", big, 1_000_000)):
            count = bench.size(full)
            bench.note(f"import {key}", tool, tool.load(count) / count * 1e6)
            bench.note(f"import memory {key}", tool, tool.megabytes)
            bench.note(f"round {key}", tool, tool.round_seconds)
            bench.note(f"export {key}", tool, tool.export() / count * 1e6)
            bench.note(f"export memory {key}", tool, tool.megabytes)
            shutil.rmtree(tool.folder / "release")
        small.start(), big.start()
        for _ in range(bench.options.runs):
            for key, tool in (("p95 small", small), ("p95 big", big)):
                work = load.alone(*tool.raters(1), most=min(300, bench.size(10_000) // 8))
                bench.note(key, tool, work.percentile(95))
        small.stop()
        _researchers_pages(bench, big)


def _researchers_pages(bench, tool):
    """A page that first needs a job has two times: the job's, and its own after that."""
    boss = tool.researcher()
    boss.visitor.connection.close()
    boss.visitor.connection.timeout = PATIENCE
    for path in RESEARCHERS_PAGES:
        try:
            began = time.perf_counter()
            if scripted.is_working(page := boss.open(path)):
                boss.wait(page)
                bench.note(f"job /{path}", tool, time.perf_counter() - began)
                began = time.perf_counter()
                boss.open(path)
            bench.note(f"page /{path}", tool, time.perf_counter() - began)
        except TimeoutError:
            bench.note(f"page /{path}", tool, math.inf)
            # It would go on working, and slow the next page.
            tool.stop()
            tool.installation.serve(*tool.arguments, port=tool.installation.port)
