/** The files in which the operator speaks: patch layers, the profile's manifest, settings, credentials, `.env` and `.npmrc`. */
import { basename, dirname, join } from 'node:path'
import { readText, realPathOf, stampOf } from '../evidence/disk.ts'
import { operatorLayers, profileDir } from '../evidence/layout.ts'
import type { Setup } from './setup.ts'

export class OperatorFile {
  readonly role: 'layer' | 'manifest' | 'settings'
  readonly path: string
  /** Where writes to it land: the path itself, and what it links to. */
  readonly locations: readonly string[]
  text: string | undefined
  /** Rises with each accepted change. */
  version = 0
  #stamp: string

  constructor(role: OperatorFile['role'], path: string) {
    this.role = role
    this.path = path
    this.locations = [join(realPathOf(dirname(path)), basename(path)), realPathOf(path)]
    this.#stamp = stampOf(path)
    this.text = this.#stamp === '' ? undefined : readText(path)
  }

  /** Takes in a change on disk, unless `accept` turns it down for now. */
  poll(accept: (text: string | undefined) => boolean): void {
    const stamp = stampOf(this.path)
    if (stamp === this.#stamp) return
    const text = readText(this.path)
    if (text !== this.text) {
      if (!accept(text)) return
      this.text = text
      this.version++
    }
    // A file that is there but could not be read, as when descriptors run out, is tried again.
    if (text !== undefined || stamp === '') this.#stamp = stamp
  }
}

export function operatorFilesOf({ home, profile, patches, workspace, userHome }: Setup): OperatorFile[] {
  const settings = [
    join(home, '.credentials.yaml'),
    join(home, 'settings.yaml'),
    join(workspace, '.env'),
    join(home, '.env'),
    ...[workspace, userHome].map(dir => join(dir, '.npmrc')),
  ]
  return [
    ...[...operatorLayers(home, profile), ...patches].map(path => new OperatorFile('layer', path)),
    ...(profile === undefined ? [] : [new OperatorFile('manifest', join(profileDir(home, profile), 'package.json'))]),
    ...[...new Set(settings)].map(path => new OperatorFile('settings', path)),
  ]
}
