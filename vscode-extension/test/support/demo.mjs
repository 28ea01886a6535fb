// The demo's chats, and a way to add one while the editor runs.

import { PYTHON } from "../../../scripts/lib/paths.mjs";
import { runQuietly } from "../../../scripts/lib/programs.mjs";

export const TOUR = "What happens when a rider taps Unlock?";
export const CAP = "Cap a day's fares at the price of a day pass";
export const STATEMENTS = "Replace the nightly CSV with monthly statements";
export const RETRY = "Retry unlocks when the gateway times out";
export const FARES = "Fix fares that are a cent short";
export const FEED = "Add an RSS feed";

/** Runs Python with `cursor`, the tests' builder of Cursor's data, on this home folder. */
export function writeToCursor(home, code) {
  const setup = `from tests.support.cursor import *; cursor = FakeCursor(${JSON.stringify(home)})`;
  runQuietly(PYTHON, ["-c", `${setup}\n${code}`]);
}
