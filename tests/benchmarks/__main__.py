"""The benchmark: python -m tests.benchmarks [PART...]

Every ratio is of figures from the same run. It needs Linux and 7 GB of disk, and an idle machine.
"""

import argparse
import compileall
import operator
import tempfile
from functools import cached_property, partial
from pathlib import Path
from statistics import mean, median

from tests.benchmarks import baselines, blame_accuracy, measurements, profiles, search_quality

ROOT = Path(__file__).parents[2]
_BOUNDS = {"≤": operator.le, "≥": operator.ge}
_EXPORTS = {
    "chat": "Export prompts and replies, as convx does",
    "tools": "Export tool calls and diffs too, our default",
}


def print_row(work, measured, value=None, unit="", bound=""):
    """Print a row of the results table. `bound` limits the value, as in "≤ 4"."""
    verdict = ""
    if bound:
        sign, limit = bound.split()
        verdict = f"{bound}{unit}: {'met' if _BOUNDS[sign](value, float(limit)) else 'MISSED'}"
    shown = "" if value is None else f"{value:.3g}{unit}"
    print(f"| {work} | {measured} | {shown} | {verdict} |", flush=True)


def print_floor_row(work, rounds, bound):
    """Print the median round as a multiple of the floor. `rounds` are sorted by that ratio."""
    ratios = [seconds / floor for seconds, floor in rounds]
    seconds, floor = rounds[len(rounds) // 2]
    measured = f"{seconds:.3g} s, floor {floor:.2f} s"
    if len(rounds) > 1:
        measured += f"; rounds {ratios[0]:.3g} to {ratios[-1]:.3g}"
    print_row(work, measured, seconds / floor, " × floor", bound)


def median_of(times, measure, *arguments):
    return median(measure(*arguments) for _ in range(times))


class Benchmark:
    """The parts of the benchmark. Each public method is one, and can be run alone."""

    def __init__(self, cache, profiles_dir, search_set):
        self._search_set = search_set
        self._cache = cache
        self._profiles_dir = profiles_dir

    def _profile(self, size):
        cursor = profiles.build(self._profiles_dir / size, profiles.SIZES[size])
        # Wherever the profile is, our archive is on the disk.
        data, link = self._cache / f"{size}-data", cursor.home / ".local"
        data.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(data)
        return cursor

    @cached_property
    def _usual(self):
        return self._profile("usual")

    @cached_property
    def _heavy(self):
        return self._profile("heavy")

    def _rounds(self, measure, times):
        """Return each round's seconds and the floor around it, since a machine's speed drifts."""
        baselines.floor(self._heavy)  # A cold file cache would flatter the ratios.
        floors, rounds = [baselines.floor(self._heavy)], []
        for _ in range(times):
            seconds = measure(self._heavy)
            floors.append(baselines.floor(self._heavy))
            rounds.append((seconds, mean(floors[-2:])))
        return sorted(rounds, key=lambda pair: pair[0] / pair[1])

    @cached_property
    def _first_syncs(self):
        return self._rounds(measurements.first_sync, 9)

    @property
    def _first_sync(self):
        return median(seconds for seconds, _ in self._first_syncs)

    @cached_property
    def _during_first_sync(self):
        return measurements.during_first_sync(self._heavy)

    def sync(self):
        heavy = self._heavy
        print_floor_row("First sync", self._first_syncs, "≤ 4")
        size = f"{heavy.db_path.stat().st_size / 1e9:.1f} GB in Cursor"
        print_row("Archive size", size, measurements.archive_size_ratio(heavy) * 100, "%", "≤ 15")
        print_floor_row("Sync, nothing new", self._rounds(measurements.sync, 3), "≤ 0.1")
        print_floor_row(
            "Sync, one new chat", self._rounds(measurements.sync_after_one_chat, 5), "≤ 0.2"
        )

    def server(self):
        print_floor_row(
            "Start to the 20 newest chats", self._rounds(measurements.newest_chats, 5), "≤ 0.5"
        )
        memory, wait = self._during_first_sync
        print_row("Peak memory, all processes", "", memory, " MB", "≤ 300")
        print_row("Search during the first sync", "p95", wait * 1000, " ms")

    def search(self):
        print_floor_row("Search, p95", self._rounds(measurements.search, 3), "≤ 0.015")
        question = partial(measurements.search, queries=[measurements.QUESTION])
        print_floor_row("Search, p95, a question of 12 words", self._rounds(question, 3), "≤ 0.015")

    def relevance(self):
        if self._search_set is None:
            print_row("Search quality", "not run: name a folder with --search-set")
            return
        for name, passed in search_quality.measure(self._search_set).items():
            target = search_quality.TARGETS.get(name)
            counts, share = f"{sum(passed)} of {len(passed)}", 100 * mean(passed or [0])
            print_row(f"Search: {name}", counts, share, "%", f"≥ {target}" if target else "")

    def blame(self):
        hovers = []

        def blame(cursor):
            cold, hover = measurements.blame(cursor)
            hovers.append(hover)
            return cold

        # One round, since its chats stay in the archive and would slow the next.
        print_floor_row("Blame 2,000 lines with 200 edits", self._rounds(blame, 1), "≤ 0.05")
        print_row("A hover after that", "", hovers[0] * 1000, " ms")

    def live(self):
        wait = measurements.live_reply(self._heavy)
        print_row("A streaming reply is searchable", "worst of 5", wait, " s", "≤ 2")
        share = measurements.idle_cpu_share(self._heavy) * 100
        print_row("CPU while Cursor writes UI state", "over 125 s", share, "% of a core", "≤ 1")

    def safety(self):
        for mode, name in (("WAL", "WAL"), ("DELETE", "rollback")):
            failed, tried = measurements.failed_writes(self._heavy, mode)
            print_row(
                f"Cursor's failed writes, {name} mode", f"{tried} commits", failed, bound="≤ 0"
            )
        changed = not measurements.database_is_unchanged(self._heavy)
        print_row("Changes to Cursor's database", "by its SHA-1", int(changed), bound="≤ 0")

    def growth(self):
        usual = self._usual
        data = self._heavy.db_path.stat().st_size / usual.db_path.stat().st_size
        seconds = median_of(3, measurements.first_sync, usual)
        growth = self._first_sync / seconds
        print_row(
            "First sync, heavy over usual", f"usual {seconds:.2f} s", growth, " ×", f"≤ {data:.1f}"
        )
        memory = measurements.during_first_sync(usual)[0]
        growth = self._during_first_sync[0] / memory
        print_row("Peak memory, heavy over usual", f"usual {memory:.0f} MB", growth, " ×", "≤ 1.5")

    def giant(self):
        seconds, memory = measurements.giant_chat(self._cache / "giant")
        print_row("One chat of 5,000 messages and 100 MB", f"{seconds:.1f} s", memory, " MB")
        wait = measurements.deep_message(self._cache / "giant")
        print_row("Showing a message of that chat", "worst of 3", wait, " s", "≤ 1")

    def export(self):
        measurements.sync(self._heavy)
        rounds = [
            {"convx": baselines.convx_export(self._heavy, self._cache)}
            | {detail: measurements.export(self._heavy, detail) for detail in _EXPORTS}
            for _ in range(9)
        ]
        for detail, work in _EXPORTS.items():
            pairs = [(*one[detail], *one["convx"]) for one in rounds]
            ours, our_chats, theirs, chats = sorted(pairs, key=lambda pair: pair[2] / pair[0])[4]
            measured = f"{our_chats} chats in {ours:.2f} s; convx {chats} in {theirs:.1f} s"
            print_row(work, measured, theirs / ours, " × faster", "≥ 2")

    def agentsview(self):
        theirs = baselines.agentsview_sync(self._heavy, self._cache)
        ratio = theirs / self._first_sync
        print_row(
            "First sync against agentsview", f"agentsview {theirs:.0f} s", ratio, " × faster", "≥ 7"
        )

    def accuracy(self):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"\n{blame_accuracy.evaluate(ROOT, Path(scratch))}")


def main():
    parts = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--cache", type=Path, default=ROOT / ".cache/benchmark")
    parser.add_argument("--profiles", type=Path, help="where to keep the profiles, such as a tmpfs")
    parser.add_argument("--search-set", type=Path, help="a folder of chats and labelled queries")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")

    # An installed package has its bytecode, which a checkout may lack.
    compileall.compile_dir(ROOT / "server", quiet=1)
    benchmark = Benchmark(
        arguments.cache.absolute(),
        (arguments.profiles or arguments.cache).absolute(),
        arguments.search_set,
    )
    print("| Work | Measured | Result | Must reach |\n| --- | --- | --- | --- |")
    for part in arguments.parts or parts:
        getattr(benchmark, part)()


main()
