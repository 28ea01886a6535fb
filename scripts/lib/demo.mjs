import { PYTHON } from "./layout.mjs";
import { output } from "./programs.mjs";

/**
 * Builds the demo in an empty folder, and returns `{project, cursorDir, env}`. With the variables
 * in `env`, a process finds the demo's chats and none of the user's.
 */
export function buildDemo(folder) {
  return JSON.parse(output(PYTHON, ["scripts/demo.py", folder]));
}
