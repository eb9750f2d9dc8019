#!/usr/bin/env node
/** Chooses the one bundle that a command needs, and is itself as small as can be. */
import { accessSync, constants, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { attempt } from '../evidence/disk.ts'
import { CODE_CACHE, startRuntime } from '../preload/code-cache.ts'
import { QUICK_COMMANDS } from './quick-commands.ts'
import { watch } from './watch.ts'

const [, , asked = '', ...rest] = process.argv
const dist = import.meta.dirname

// The build writes this text, which would otherwise take loading every command.
if (rest.length === 0 && ['--help', '-h'].includes(asked)) {
  writeFileSync(1, readFileSync(join(dist, 'help.txt')))
} else if (asked === 'run' && rest[0] === '--' && rest.length > 1) {
  // With no option to read, DSH's start need not wait for a parser.
  void watch(rest.slice(1))
} else {
  const isQuick = QUICK_COMMANDS.includes(asked)
  const bundle = isQuick ? `command-${asked}` : 'commands'
  // Compiled code is kept beside its source. The state folder may be a stranger's, and nothing in it is ever run.
  const copy = dirname(dist)
  const mayWrite = isQuick && attempt(() => accessSync(copy, constants.W_OK) ?? true) === true
  startRuntime(join(dist, `${bundle}.cjs`), join(copy, CODE_CACHE, bundle), mayWrite)
}
