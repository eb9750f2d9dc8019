const MIB = 1024 * 1024

/** A target past `files`, `totalBytes` or `folderDepth` is refused. One file past its own limit leaves a gap. */
export const LIMITS = {
  files: 20_000,
  totalBytes: 256 * MIB,
  folderDepth: 64,
  fileBytes: 16 * MIB,
  /** For a manifest or a patch. */
  configBytes: MIB / 2,
  configNodes: 20_000,
  configDepth: 64,
  dependencies: 1000,
  targetsByCommand: 100,
  targetsByTool: 10,
  secondsPerTarget: 300,
} as const

export const inMebibytes = (bytes: number): string => `${bytes / MIB} MiB`

/** Installed packages are scanned apart. An import that reaches into one of these folders by path leaves a gap. */
export const UNLISTED_FOLDERS = new Set(['.git', 'node_modules'])
