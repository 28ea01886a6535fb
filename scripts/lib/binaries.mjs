// Shrinks a runtime's programs and libraries, by removing what its target never loads.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { condaEnvironment } from "./conda.mjs";
import { filesUnder } from "./files.mjs";
import { runQuietly } from "./programs.mjs";

const GNU_PROCESSORS = { "linux-x64": "x86_64", "linux-arm64": "aarch64" };
const MACH_PROCESSORS = { "darwin-x64": 0x01000007, "darwin-arm64": 0x0100000c };
const UNIVERSAL_MAGIC = 0xcafebabe;

export function shrinkBinaries(target, runtime) {
  const binaries = filesUnder(runtime).filter((file) => /^bin\/|\.so(\.[\d.]+)?$/.test(file));
  if (target.name in GNU_PROCESSORS) {
    const binutils = `binutils_impl_${target.conda}`;
    const strip = `${GNU_PROCESSORS[target.name]}-conda-linux-gnu-strip`;
    const program = join(condaEnvironment(binutils, [binutils]), "bin", strip);
    runQuietly(program, ["--strip-unneeded", ...binaries], { cwd: runtime });
  } else if (target.name in MACH_PROCESSORS) {
    for (const file of binaries) thin(join(runtime, file), MACH_PROCESSORS[target.name]);
  }
}

/**
 * Keeps one processor's part of a universal binary, as `lipo -thin` does. Stripping would break a
 * macOS signature, but each part is signed by itself.
 */
function thin(path, processor) {
  const data = readFileSync(path);
  if (data.readUInt32BE(0) !== UNIVERSAL_MAGIC) return;
  for (let part = 0; part < data.readUInt32BE(4); part++) {
    const [type, , start, size] = [0, 4, 8, 12].map((at) => data.readUInt32BE(8 + 20 * part + at));
    if (type === processor) writeFileSync(path, data.subarray(start, start + size));
  }
}
