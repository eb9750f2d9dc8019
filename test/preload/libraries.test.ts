// Real libraries, driven by a watched plugin in `protect`, do just what they do with no probe.
import assert from 'node:assert/strict'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { network } from '../support/network.ts'
import { NODE, ROOT, Scratch } from '../support/scratch.ts'

const WORKLOADS = join(ROOT, 'test', 'peers', 'workloads')

/** For each library: part of its result, which shows that the work was done, and a kind of event that it must leave. */
const LIBRARIES: Record<string, [done: RegExp, kind: string]> = {
  'graceful-fs': [/"starved":true.*402.*"ENOENT","EISDIR".*"moved":"own\/1"/, 'fs.write'],
  'fs-extra': [/"deep\/er\/large 100640 .*"time":2000000.*"left":\[\[\],false\]/, 'fs.write'],
  execa: [/two words.*ENOENT.*SIGTERM.*"doubled":"42"/, 'process.spawn'],
  undici: [/POST 300004 .*PUT 1 .*"keyAtHome":\["ok","ok"\].*UND_ERR_SOCKET/, 'net.send'],
  axios: [/200 POST 300000 .*200 ok.*ERR_BAD_REQUEST.*ERR_CANCELED/, 'net.send'],
  ws: [/"pong":"between".*permessage-deflate.*4000 done/, 'net.send'],
  chokidar: [/add old\/file.*unlinkDir old.*"polled"/, 'fs.read'],
}

for (const [library, [done, kind]] of Object.entries(LIBRARIES)) {
  test(`${library} gives the same results when watched, with no finding`, async () => {
    const user = new Scratch((await network()).env)
    const main = `
      import { run } from '${pathToFileURL(join(WORKLOADS, `${library}.js`))}'
      process.stdout.write(JSON.stringify(await run()), () => process.exit())`
    user.write({ 'main.mjs': main })
    const runIn = (
      folder: string,
      ...launcher: string[]
    ): Promise<{ code: number; stdout: string; stderr: string }> => {
      mkdirSync(join(user.work, folder))
      const command = [...launcher, NODE, join(user.root, 'main.mjs')]
      return user.exec('sh', ['-c', `cd ${folder} && ulimit -n 256 && exec "$@"`, 'sh', ...command])
    }
    const bare = await runIn('bare')
    assert.equal(bare.code, 0, bare.stderr)
    assert.match(bare.stdout, done)

    const watched = await runIn('watched', NODE, user.cli, 'run', '--mode', 'protect', '--plugin', WORKLOADS, '--')
    assert.deepEqual(watched, bare)
    assert.deepEqual(await user.findings(), [])
    assert.ok((await user.events('--kind', kind)).some(({ plugin }) => plugin === 'workloads'))
    assert.match(user.stored(), /"coverage":"full"/)
    assert.doesNotMatch(user.stored(), /"gaps":\["|"errors":\{"/)
  })
}
