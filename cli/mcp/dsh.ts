/** The `mcp` commands that prepare DSH. */
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { readText } from '../../evidence/disk.ts'
import { dshHome, stateDir } from '../../evidence/home.ts'
import { operatorLayers, profileDir } from '../../evidence/layout.ts'
import { installedIn, patchFilesOf } from '../../evidence/profile.ts'
import { plural, shellWord } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { CASSETTE_DIR, EXTENSION, makeRoomFor, OVERLAY_DIR } from '../../replay/cassette/places.ts'
import { IgnoredPaths } from '../../replay/differences.ts'
import { mcpRowsIn, overlayOf, type Switch } from '../../replay/overlay.ts'
import { receiptsDir } from '../../replay/receipts.ts'
import { knownSecrets } from '../../replay/secrets/known.ts'
import { Redactor } from '../../replay/secrets/redactor.ts'
import { acceptedPath, acceptedServers } from '../../replay/surface/accepted.ts'
import { readSnapshot, writeSnapshot } from '../../replay/surface/snapshot.ts'
import { thisCopy } from '../launch.ts'
import type { MatchOptions } from './options.ts'
import { type FormatOptions, openCassette, print, report } from './terminal.ts'

interface OverlayOptions extends MatchOptions, FormatOptions {
  profile: string
  server?: string[]
  cassettes?: string
  patch?: string[]
}

function rowsOf({ profile, server: wanted = [], patch = [] }: OverlayOptions): ReturnType<typeof mcpRowsIn> {
  const home = dshHome()
  const dir = profileDir(home, profile)
  if (!existsSync(dir)) throw new UserError(`There is no profile ${profile} in ${home}.`)
  const bundles = installedIn(dir).flatMap(patchFilesOf)
  const present = [...bundles, ...operatorLayers(home, profile)].filter(path => existsSync(path))
  const layers = [...present, ...patch].map(path => {
    const text = readText(path)
    if (text === undefined) throw new UserError(`${path}: not a readable file of at most 4 MiB`)
    return { path, text, isBundle: bundles.includes(path) }
  })
  const { rows, left } = mcpRowsIn(layers, wanted)
  const absent = wanted.find(name => !rows.some(({ server }) => server === name))
  if (absent !== undefined)
    throw new UserError(`Profile ${profile} has no enabled MCP row with the serverName ${absent}.`)
  if (rows.length > 0) return { rows, left }
  const hint = left.length > 0 ? ` of your own. Name a plugin's with --server: ${left.join(', ')}` : ''
  throw new UserError(`Profile ${profile} has no enabled MCP row${hint}.`)
}

/** The first pair of names that is free. */
function newFiles(stem: string): { overlay: string; recovery: string } {
  for (let count = 1; ; count++) {
    const [overlay, recovery] = ['yml', 'recovery.yml'].map(ending =>
      join(OVERLAY_DIR, `${stem}-${count}.${ending}`),
    ) as [string, string]
    if (!existsSync(overlay) && !existsSync(recovery)) return { overlay, recovery }
  }
}

export function overlay(mode: Switch['mode'], options: OverlayOptions): void {
  const { profile, ignore = [], allowRepeats, patch = [], cassettes: dir = CASSETTE_DIR } = options
  if (mode === 'record' && (ignore.length > 0 || allowRepeats))
    throw new UserError('--ignore and --allow-repeats go with replay.')
  const { rows, left } = rowsOf(options)
  const cassetteOf = (server: string): string => resolve(dir, server + EXTENSION)
  // What would stop DSH's start is better refused here.
  void new IgnoredPaths(ignore)
  if (mode === 'replay') for (const { server } of rows) openCassette(cassetteOf(server))

  // DSH starts a recorder again after a crash, and that one must not find its way barred.
  const flags =
    mode === 'record'
      ? ['--append']
      : [...ignore.map(pointer => `--ignore=${pointer}`), ...(allowRepeats ? ['--allow-repeats'] : [])]
  const texts = overlayOf(rows, {
    mode,
    program: [process.execPath, join(thisCopy, 'dist', 'cli.cjs'), 'mcp'],
    argumentsFor: server => [
      cassetteOf(server),
      ...flags,
      `--server-name=${server}`,
      `--receipts=${receiptsDir(stateDir())}`,
    ],
    secrets: knownSecrets(),
  })
  const files = newFiles(`${profile}-${mode}`)
  makeRoomFor(files.overlay)
  for (const kind of ['overlay', 'recovery'] as const)
    writeFileSync(files[kind], texts[kind], { flag: 'wx', mode: 0o600 })

  const servers = rows.map(({ server }) => ({ server, cassette: cassetteOf(server) }))
  const start = [
    'stakeout',
    'run',
    '--',
    'dsh',
    '--profile',
    profile,
    ...[...patch, files.overlay].flatMap(file => ['--patch', file]),
  ]
  const verb = (cassette: string): string =>
    mode === 'replay' ? 'is replayed from' : `really runs, and is ${existsSync(cassette) ? 'added' : 'recorded'} to`
  report(options, { ...files, servers, left }, [
    ...servers.map(({ server, cassette }) => `${server} ${verb(cassette)} ${cassette}`),
    ...left.map(server => `${server} stays live. To switch it too, name each server with --server.`),
    `Start DSH with: ${start.map(shellWord).join(' ')}`,
    `Your own files are unchanged. Where the overlay cannot be left out, add --patch ${shellWord(files.recovery)} after it.`,
  ])
}

export function accept(server: string | undefined, file: string | undefined, { forget }: { forget?: boolean }): void {
  const state = stateDir()
  if (server === undefined && !forget) {
    const lines = acceptedServers(state).map(name => `${name}  ${acceptedPath(state, name)}`)
    return print(lines.length > 0 ? lines : ['No snapshot is accepted.'])
  }
  if (server === undefined || (file === undefined) !== (forget === true))
    throw new UserError("Give a serverName, and then either a snapshot's file or --forget.")
  const path = acceptedPath(state, server)
  if (file === undefined) {
    if (!existsSync(path)) throw new UserError(`No snapshot of ${server} is accepted.`)
    rmSync(path)
    return print([`${server} is no longer held to a snapshot.`])
  }
  const snapshot = readSnapshot(file)
  writeSnapshot(path, new Redactor(snapshot.salt, knownSecrets()).redact(snapshot))
  print([
    `Accepted ${plural(snapshot.tools.length, 'tool')} of ${server}. In DSH, a tool of it that is new or has changed now needs approval.`,
  ])
}
