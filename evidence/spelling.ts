/** The many ways in which Windows and macOS let one path be written. */

/** A drive behind `\\?\`, `\\.\` or a `file:` URL's slash, or as this machine's own share. */
const PREFIXED_DRIVE =
  /^(?:[/\\]{2}[?.])?[/\\]([a-z]):|^[/\\]{2}(?:\?[/\\]UNC[/\\])?(?:localhost|127\.0\.0\.1)[/\\]([a-z])\$/i
const DRIVE = /^[a-z]:(?:[/\\]|$)/i
/** `name::$DATA` is the file itself, and `name:$I30:$INDEX_ALLOCATION` the folder. */
const MAIN_STREAM = /:(?:\$I30)?:\$(?:DATA|INDEX_ALLOCATION)(?=[/\\]|$)/gi
/** macOS shows its data volume both here and at the root, through a link that no path look-up reveals. */
export const DATA_VOLUME = '/System/Volumes/Data'
const ON_DATA_VOLUME = new RegExp(`^${DATA_VOLUME}(?=/)`, 'i')
const NOT_ASCII = /[^ -~]/

export const hasDrive = (path: string): boolean => DRIVE.test(path)

/** A path on a Windows drive, as it is usually written. Any other path stays as it is. */
export function plainDrivePath(path: string): string {
  const plain = path.replace(PREFIXED_DRIVE, '$1$2:')
  return hasDrive(plain) ? `${plain[0]?.toUpperCase()}${plain.slice(1).replace(MAIN_STREAM, '')}` : path
}

/** Disks that ignore case also take `ſ` for `s`, which only upper case shows. */
const folded = (name: string): string =>
  NOT_ASCII.test(name) ? name.normalize().toUpperCase().toLowerCase() : name.toLowerCase()

/**
 * Builds the function that writes a path as the landmarks are written, as far as it follows one of them on a disk that
 * ignores letter case. Exact comparisons with the landmarks then hold.
 */
export function respeller(landmarks: readonly string[], slash = '/'): (path: string) => string {
  const routes = landmarks.map(landmark => landmark.split(slash).map(name => ({ name, key: folded(name) })))
  const keepsVolume = landmarks.some(landmark => ON_DATA_VOLUME.test(landmark))
  return path => {
    const names = (keepsVolume ? path : path.replace(ON_DATA_VOLUME, '')).split(slash)
    let followed = routes
    for (let at = 0; at < names.length && followed.length > 0; at++) {
      const name = names[at] as string
      const key = folded(name)
      followed = followed.filter(route => route[at]?.key === key)
      if (!followed.some(route => route[at]?.name === name)) names[at] = followed[0]?.[at]?.name ?? name
    }
    return names.join(slash)
  }
}
