import { createHash } from 'node:crypto'
import { readFileSync, realpathSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { scratchDir } from '../../support/scratch.ts'
import { listen } from '../../support/servers.ts'
import { tarballOf } from '../../support/updates.ts'

/** An npm registry on loopback. Of several folders with one name, the last is the latest version. */
export async function registryWith(...dirs) {
  const pages = new Map()
  const server = createServer(({ url }, response) => {
    const page = pages.get(decodeURIComponent(url))
    response.writeHead(page ? 200 : 404).end(Buffer.isBuffer(page) ? page : JSON.stringify(page ?? {}))
  })
  const address = `http://127.0.0.1:${await listen(server)}`
  for (const dir of dirs) {
    const manifest = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'))
    const { name, version } = manifest
    const bytes = readFileSync(tarballOf(realpathSync(dir), join(scratchDir(), 'package.tgz')))
    const path = `/${name}/-/${version}.tgz`
    const dist = { tarball: address + path, integrity: `sha512-${createHash('sha512').update(bytes).digest('base64')}` }
    const { versions, time } = pages.get(`/${name}`) ?? {}
    pages.set(path, bytes).set(`/${name}`, {
      name,
      'dist-tags': { latest: version },
      versions: { ...versions, [version]: { ...manifest, dist } },
      time: { ...time, [version]: '2020-01-01T00:00:00Z' },
    })
  }
  return address
}
