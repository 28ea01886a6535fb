// One editor for all the tests of a file.

import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import { CACHE } from "../../scripts/lib/layout.mjs";
import { startEditor } from "./editor.mjs";

/** Gives `{editor, window}`, filled in before the first test. `window` is tidied after each. */
export function sharedEditor(options) {
  const shared = {};
  before(async () => {
    shared.editor = await startEditor(options);
    shared.window = await shared.editor.open();
    await shared.window.notification("keeps a local copy").waitFor();
  });
  afterEach(async (test) => {
    const path = join(CACHE, "editor-failures", `${test.name.replace(/\W+/g, "-")}.png`);
    if (!test.passed) await shared.window?.page.screenshot({ path });
    await shared.window?.tidy();
  });
  after(() => shared.editor?.stop());
  return shared;
}
