// The platforms that get a .vsix, by VS Code's name for each.

import { ScriptError } from "./programs.mjs";

export const PYTHON_VERSION = "3.13";

const LIBRARY_ZIP = `python${PYTHON_VERSION.replace(".", "")}.zip`;
const POSIX = { library: `lib/python${PYTHON_VERSION}`, libraryZip: `lib/${LIBRARY_ZIP}` };

export const TARGETS = {
  "linux-x64": { ...POSIX, conda: "linux-64", wheels: "x86_64-manylinux_2_28" },
  "linux-arm64": {
    ...POSIX,
    conda: "linux-aarch64",
    wheels: "aarch64-manylinux_2_28",
    // conda-forge's current SQLite for this processor links ICU, and ICU the C++ library.
    libraries: [/^lib\/lib(icu(data|i18n|uc)|stdc\+\+|gcc_s)\.so\.\d+$/],
    // With ICU, the package stays under 40 MB only by the slowest compression, and by leaving our
    // own modules for Python to compile at the first start.
    zipLevel: 9,
    compilesAtFirstStart: true,
  },
  "darwin-x64": { ...POSIX, conda: "osx-64", wheels: "x86_64-apple-darwin" },
  "darwin-arm64": { ...POSIX, conda: "osx-arm64", wheels: "aarch64-apple-darwin" },
  "win32-x64": {
    library: "Lib",
    libraryZip: LIBRARY_ZIP,
    conda: "win-64",
    wheels: "x86_64-pc-windows-msvc",
  },
};

export const THIS_MACHINE = `${process.platform}-${process.arch}`;

export function targetNamed(name) {
  if (!Object.hasOwn(TARGETS, name)) {
    throw new ScriptError(
      `There is no package for ${name}. Choose from ${Object.keys(TARGETS).join(", ")}.`,
    );
  }
  return { name, ...TARGETS[name] };
}
