/** Decides whether a server that crashed is started again. */

const MAX_RESTARTS = 3;
/** A run is judged by its length: a server that answers once and then dies is not healthy. */
const HEALTHY_RUN_MS = 60_000;

/** Counts the crashes since the last healthy run. Times are in milliseconds. */
export class CrashCounter {
  private crashes = 0;
  private startedAt = 0;

  recordStart(now: number): void {
    this.startedAt = now;
  }

  /** Counts a crash, and returns what to do about it. */
  recordCrash(now: number): "restart" | "giveUp" {
    if (now - this.startedAt >= HEALTHY_RUN_MS) this.crashes = 0;
    return ++this.crashes <= MAX_RESTARTS ? "restart" : "giveUp";
  }
}
