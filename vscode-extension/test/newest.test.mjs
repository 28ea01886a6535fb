import { testBlame } from "./blame.mjs";
import { testFinding } from "./finding.mjs";
import { testKeeping } from "./keeping.mjs";
import { testMainPath } from "./main-path.mjs";
import { testReading } from "./reading.mjs";
import { sharedEditor } from "./suite.mjs";

const shared = sharedEditor();
testMainPath(shared);
testFinding(shared);
testBlame(shared);
testReading(shared);
testKeeping(shared);
