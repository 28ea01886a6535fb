"""The benchmark: python -m tests.benchmarks [PART...]

Every ratio is of figures from the same run. It needs Linux and 7 GB of disk, and an idle machine.
"""

import argparse
import compileall
import operator
import tempfile
from functools import cached_property
from pathlib import Path
from statistics import mean, median

from tests.benchmarks import blame_accuracy, measures, peers, profiles

ROOT = Path(__file__).parents[2]
_BOUNDS = {"≤": operator.le, "≥": operator.ge}
_EXPORTS = {
    "chat": "Export prompts and replies, as convx does",
    "tools": "Export tool calls and diffs too, our default",
}


def row(work, measured, value=None, unit="", must=""):
    """`must` is a bound on the value, such as "≤ 4"."""
    verdict = ""
    if must:
        sign, bound = must.split()
        verdict = f"{must}{unit}: {'met' if _BOUNDS[sign](value, float(bound)) else 'MISSED'}"
    shown = "" if value is None else f"{value:.3g}{unit}"
    print(f"| {work} | {measured} | {shown} | {verdict} |", flush=True)


def floor_row(work, rounds, must):
    """The middle one of rounds that are in order of their ratio."""
    ratios = [seconds / floor for seconds, floor in rounds]
    seconds, floor = rounds[len(rounds) // 2]
    measured = f"{seconds:.3g} s, floor {floor:.2f} s"
    if len(rounds) > 1:
        measured += f"; rounds {ratios[0]:.3g} to {ratios[-1]:.3g}"
    row(work, measured, seconds / floor, " × floor", must)


def median_of(times, measure, *arguments):
    return median(measure(*arguments) for _ in range(times))


class Run:
    """Each public method is a part that can be run alone."""

    def __init__(self, cache, profiles_dir):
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
        """Seconds, each with the floor around it: a shared machine's speed drifts by the minute."""
        peers.floor(self._heavy)  # A cold file cache would flatter the ratios.
        floors, rounds = [peers.floor(self._heavy)], []
        for _ in range(times):
            seconds = measure(self._heavy)
            floors.append(peers.floor(self._heavy))
            rounds.append((seconds, mean(floors[-2:])))
        return sorted(rounds, key=lambda pair: pair[0] / pair[1])

    @cached_property
    def _first_syncs(self):
        return self._rounds(measures.first_sync, 9)

    @property
    def _first_sync(self):
        return median(seconds for seconds, _ in self._first_syncs)

    @cached_property
    def _during_first_sync(self):
        return measures.during_first_sync(self._heavy)

    def sync(self):
        heavy = self._heavy
        floor_row("First sync", self._first_syncs, "≤ 4")
        size = f"{heavy.db_path.stat().st_size / 1e9:.1f} GB in Cursor"
        row("Archive size", size, measures.archive_share(heavy) * 100, "%", "≤ 15")
        floor_row("Sync, nothing new", self._rounds(measures.sync, 3), "≤ 0.1")
        floor_row("Sync, one new chat", self._rounds(measures.sync_after_one_chat, 5), "≤ 0.2")

    def server(self):
        floor_row("Start to the 20 newest chats", self._rounds(measures.newest_chats, 5), "≤ 0.5")
        memory, wait = self._during_first_sync
        row("Peak memory, all processes", "", memory, " MB", "≤ 300")
        row("Search during the first sync", "p95", wait * 1000, " ms")

    def search(self):
        floor_row("Search, p95", self._rounds(measures.search, 3), "≤ 0.015")

    def blame(self):
        hovers = []

        def blame(cursor):
            cold, hover = measures.blame(cursor)
            hovers.append(hover)
            return cold

        # One round, since its chats stay in the archive and would slow the next.
        floor_row("Blame 2,000 lines with 200 edits", self._rounds(blame, 1), "≤ 0.05")
        row("A hover after that", "", hovers[0] * 1000, " ms")

    def live(self):
        wait = measures.live_reply(self._heavy)
        row("A streaming reply is searchable", "worst of 5", wait, " s", "≤ 2")
        share = measures.idle_share(self._heavy) * 100
        row("CPU while Cursor writes UI state", "over 125 s", share, "% of a core", "≤ 1")

    def safety(self):
        for mode, name in (("WAL", "WAL"), ("DELETE", "rollback")):
            failed, tried = measures.failed_writes(self._heavy, mode)
            row(f"Cursor's failed writes, {name} mode", f"{tried} commits", failed, must="≤ 0")
        changed = not measures.leaves_database_alone(self._heavy)
        row("Changes to Cursor's database", "by its SHA-1", int(changed), must="≤ 0")

    def growth(self):
        usual = self._usual
        data = self._heavy.db_path.stat().st_size / usual.db_path.stat().st_size
        seconds = median_of(3, measures.first_sync, usual)
        growth = self._first_sync / seconds
        row("First sync, heavy over usual", f"usual {seconds:.2f} s", growth, " ×", f"≤ {data:.1f}")
        memory = measures.during_first_sync(usual)[0]
        growth = self._during_first_sync[0] / memory
        row("Peak memory, heavy over usual", f"usual {memory:.0f} MB", growth, " ×", "≤ 1.5")

    def giant(self):
        seconds, memory = measures.giant_chat(self._cache / "giant")
        row("One chat of 5,000 messages and 100 MB", f"{seconds:.1f} s", memory, " MB")
        wait = measures.wanted_message(self._cache / "giant")
        row("Showing a message of that chat", "worst of 3", wait, " s", "≤ 1")

    def export(self):
        measures.sync(self._heavy)
        rounds = [
            {"convx": peers.convx_export(self._heavy, self._cache)}
            | {detail: measures.export(self._heavy, detail) for detail in _EXPORTS}
            for _ in range(9)
        ]
        for detail, work in _EXPORTS.items():
            pairs = [(*one[detail], *one["convx"]) for one in rounds]
            ours, our_chats, theirs, chats = sorted(pairs, key=lambda pair: pair[2] / pair[0])[4]
            measured = f"{our_chats} chats in {ours:.2f} s; convx {chats} in {theirs:.1f} s"
            row(work, measured, theirs / ours, " × faster", "≥ 4")

    def agentsview(self):
        theirs = peers.agentsview_sync(self._heavy, self._cache)
        ratio = theirs / self._first_sync
        row(
            "First sync against agentsview", f"agentsview {theirs:.0f} s", ratio, " × faster", "≥ 7"
        )

    def accuracy(self):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"\n{blame_accuracy.evaluate(ROOT, Path(scratch))}")


def main():
    parts = [name for name in vars(Run) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--cache", type=Path, default=ROOT / ".cache/benchmark")
    parser.add_argument("--profiles", type=Path, help="where to keep the profiles, such as a tmpfs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")

    # An installed package has its bytecode, which a checkout may lack.
    compileall.compile_dir(ROOT / "server", quiet=1)
    run = Run(arguments.cache.absolute(), (arguments.profiles or arguments.cache).absolute())
    print("| Work | Measured | Result | Must reach |\n| --- | --- | --- | --- |")
    for part in arguments.parts or parts:
        getattr(run, part)()


main()
