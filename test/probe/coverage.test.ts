// Every way to do I/O gives exactly the listed events, for the right plugin, and still works.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { before, describe, test } from 'node:test'
import { network } from '../support/network.ts'
import { Program, slug } from '../support/program.ts'
import { HOST_MODULES, NODE, NODE_MAJOR } from '../support/scratch.ts'
import { FILES, IMPORT_STYLES } from './cases/files.ts'
import { NETWORK } from './cases/network.ts'
import { NEWER } from './cases/newer.ts'
import { PROCESSES } from './cases/processes.ts'

const cases = [...IMPORT_STYLES, ...FILES, ...NETWORK, ...PROCESSES, ...(NODE_MAJOR >= 26 ? NEWER : [])].map(
  ([title, body, events, files]) => ({
    title,
    name: slug(title),
    body,
    events,
    files,
  }),
)

describe('coverage, in a program that calls each plugin with no async scope', () => {
  let program, results, events

  before(async () => {
    program = new Program({ ...(await network()).env, HOST_MODULES })
    const prepared = cases.map(({ name, body, files }) => {
      program.write({ [`work/${name}/a`]: 'A=1\n', [`work/${name}/tree/leaf`]: 'leaf' })
      const dir = JSON.stringify(join(program.work, name))
      return { name, files, body: `const dir = ${dir}, a = dir + '/a', b = dir + '/b', tree = dir + '/tree';\n${body}` }
    })
    results = await program.runEach(prepared, { node: ['--no-warnings'] })
    events = Map.groupBy(await program.events(), ({ plugin }) => plugin)
  })

  for (const { title, name, events: expected } of cases) {
    test(title, () => {
      assert.equal(results[name].error, undefined)
      const tidy = target =>
        target
          .replace(join(program.work, name), '.')
          .replace(join(program.root, 'plugins', name), 'own')
          .replaceAll(NODE, 'node')
          .replace(/^.*\/(\w+\.node)$/, '$1')
          .replace(/:\d{4,5}$/, ':port')
      const seen = (events.get(name) ?? []).flatMap(({ kind, target, count }) =>
        Array(count).fill(`${kind} ${tidy(target)}`),
      )
      assert.deepEqual(seen.sort(), [expected].flat().sort())
    })
  }

  test('none of it is a finding, or an error inside the probe', async () => {
    assert.deepEqual(await program.findings(), [])
    assert.match(program.stored(), /"coverage":"full","gaps":\[\],"problems":\[\],"errors":\{\}\}\n$/)
  })
})

test('every function of fs is hooked, or is known to take no path of its own', async () => {
  const program = new Program()
  const body = `return [fs, fsp].flatMap(Object.entries).flatMap(([name, value]) =>
    typeof value === 'function' && !require('util').types.isProxy(value) ? name.replace(/Sync$/, '') : [])`
  const { unhooked } = await program.runEach([{ name: 'unhooked', body }])
  const onDescriptors = 'close fdatasync fstat fsync ftruncate read readv write writev'
  const others = '_toUnixTimestamp createReadStream createWriteStream Dir Dirent Stats unwatchFile Utf8Stream'
  const known = new Set(`${onDescriptors} ${others}`.split(' '))
  assert.deepEqual([unhooked.value.includes('fsync'), new Set(unhooked.value).difference(known)], [true, new Set()])
})
