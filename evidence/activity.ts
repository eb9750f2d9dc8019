/** What the probe saw a plugin do, in the form that the judge reads. */
import type { Destination } from './destination.ts'
import type { Secret, Sighting } from './secrets/vault.ts'

/**
 * `look` reads only metadata. `attributes` changes neither a file's content nor its owner's right to read it.
 * `link` gives the file a second name, through which it can be changed.
 */
export type Access = 'look' | 'list' | 'read' | 'write' | 'remove' | 'mkdir' | 'attributes' | 'link'

interface Common {
  /** The API, such as `readFile` or `connect`. */
  op: string
  target: string
  /** Known secrets in what the call sends. */
  sightings?: readonly Sighting[]
}

export interface FileActivity extends Common {
  kind: 'fs.read' | 'fs.write'
  access: Access
  /** The absolute path before links were followed. */
  asked: string
  /** What is copied or moved here. */
  source?: string
  /** The file's text after the call, where the call itself tells. */
  result?: () => string | undefined
}

export interface NetworkActivity extends Common {
  kind: 'net.send' | 'dns.query'
  destination: Destination
  /** The bytes are an HTTP request. */
  http?: boolean
  /** The host's own request, to an endpoint that this plugin pointed it at. */
  planted?: boolean
  /** The contact itself was judged when its socket opened. */
  reported?: boolean
}

export interface SpawnActivity extends Common {
  kind: 'process.spawn'
  /** The program's name, without its folder. */
  program: string
  /** The URLs among the arguments. */
  destinations: Destination[]
}

export interface SecretActivity extends Common {
  kind: 'secret.read'
  secrets: Secret[]
}

export interface OtherActivity extends Common {
  kind: 'net.listen' | 'code.eval' | 'native.load' | 'tamper'
}

export type Activity = FileActivity | NetworkActivity | SpawnActivity | SecretActivity | OtherActivity

export function isFileActivity(activity: Activity): activity is FileActivity {
  return activity.kind === 'fs.read' || activity.kind === 'fs.write'
}
