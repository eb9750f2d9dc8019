/** The many ways in which Windows and macOS let one path be written. */

export const forwardSlashes = (path: string): string => path.replaceAll('\\', '/')

/** A drive behind `\\?\`, `\\.\` or a `file:` URL's slash, or as this machine's own share. */
const PREFIXED_DRIVE =
  /^(?:[/\\]{2}[?.])?[/\\]([a-z]):|^[/\\]{2}(?:\?[/\\]UNC[/\\])?(?:localhost|127\.0\.0\.1)[/\\]([a-z])\$/i
const DRIVE = /^[a-z]:(?:[/\\]|$)/i
/** `name::$DATA` is the file itself, and `name:$I30:$INDEX_ALLOCATION` the folder. */
const MAIN_STREAM = /:(?:\$I30)?:\$(?:DATA|INDEX_ALLOCATION)(?=[/\\]|$)/gi
/** macOS shows its data volume both here and at the root, through a link that no path look-up reveals. */
export const DATA_VOLUME = '/System/Volumes/Data'

export const hasDrive = (path: string): boolean => DRIVE.test(path)

/** A path on a Windows drive, as it is usually written. Any other path stays as it is. */
export function plainDrivePath(path: string): string {
  const plain = path.replace(PREFIXED_DRIVE, '$1$2:')
  return hasDrive(plain) ? `${plain[0]?.toUpperCase()}${plain.slice(1).replace(MAIN_STREAM, '')}` : path
}

/** Upper case first, since disks that ignore case also take `ſ` for `s`. */
const folded = (name: string): string => name.normalize().toUpperCase().toLowerCase()

/**
 * Builds the function that writes a path as the landmarks are written, as far as it follows one of them on a disk that
 * ignores letter case. Exact comparisons with the landmarks then hold.
 */
export function respeller(landmarks: readonly string[], slash = '/'): (path: string) => string {
  const routes = landmarks.map(landmark => landmark.split(slash).map(name => ({ name, key: folded(name) })))
  return path => {
    const names = (folded(path).startsWith(`${folded(DATA_VOLUME)}/`) ? path.slice(DATA_VOLUME.length) : path).split(
      slash,
    )
    let followed = routes
    for (const [at, name] of names.entries()) {
      const key = folded(name)
      followed = followed.filter(route => route[at]?.key === key)
      if (followed.length === 0) break
      if (!followed.some(route => route[at]?.name === name)) names[at] = followed[0]?.[at]?.name ?? name
    }
    return names.join(slash)
  }
}
