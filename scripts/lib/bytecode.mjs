// Compiles Python ahead, which halves the first start. Source and bytecode together would add
// 12 MB to a package. So each module that is not ours ships as one or the other.

import AdmZip from "adm-zip";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installPython } from "./conda.mjs";
import { filesUnder } from "./files.mjs";
import { runQuietly } from "./programs.mjs";
import { PYTHON_VERSION } from "./targets.mjs";

const STORED = 0;

/** Compiles a folder and keeps its sources, so that tracebacks show their lines. */
export function addBytecode(folder) {
  compile(folder, sources(folder, /./), []);
}

/** Replaces the sources whose relative path matches, and drops their docstrings. */
export function replaceWithBytecode(folder, pattern) {
  const files = sources(folder, pattern);
  compile(folder, files, ["-b", "-o", "2"]);
  for (const file of files) rmSync(join(folder, file));
}

/** Replaces the standard library with one zip of bytecode, as in Python's embeddable build. */
export function zipStandardLibrary(target, runtime) {
  const library = join(runtime, target.library);
  const standard = /^(?!site-packages\/|lib-dynload\/)/;
  replaceWithBytecode(library, standard);
  const zip = new AdmZip();
  for (const file of filesUnder(library).filter((file) => standard.test(file))) {
    // Left uncompressed, it loads faster, and the .vsix compresses it better as a whole.
    zip.addFile(file, readFileSync(join(library, file))).header.method = STORED;
    rmSync(join(library, file));
  }
  writeFileSync(join(runtime, target.libraryZip), zip.toBuffer());
}

function sources(folder, pattern) {
  return filesUnder(folder).filter((file) => file.endsWith(".py") && pattern.test(file));
}

// Relative names keep the build path out. File times do not survive an installation, so the
// bytecode is not checked against them.
function compile(folder, files, options) {
  const args = ["-I", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash"];
  runQuietly(installPython(PYTHON_VERSION), [...args, ...options, "-i", "-"], {
    cwd: folder,
    input: files.join("\n"),
  });
}
