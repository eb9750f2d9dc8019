import fs from 'fs-extra'
import { digest, failureOf, LARGE } from './common.js'

function listing(root) {
  return fs
    .readdirSync(root, { recursive: true })
    .sort()
    .map(name => {
      const [path, stats] = [`${root}/${name}`, fs.lstatSync(`${root}/${name}`)]
      const content = stats.isFile() ? digest(fs.readFileSync(path)) : stats.isSymbolicLink() ? 'link' : 'folder'
      return `${name} ${stats.mode.toString(8)} ${content}`
    })
}

export async function run() {
  await fs.outputFile('tree/deep/er/large', LARGE, { mode: 0o640 })
  await fs.outputJson('tree/ünï cödé.json', { list: [1, 2] })
  await fs.ensureSymlink('tree/deep/er/large', 'tree/soft')
  await fs.ensureLink('tree/deep/er/large', 'tree/hard')
  await fs.utimes('tree/hard', 1000, 2000)
  await fs.copy('tree', 'copy', { preserveTimestamps: true, filter: path => !path.endsWith('.json') })
  fs.copySync('tree', 'followed', { dereference: true })
  await fs.move('followed', 'moved/here')
  fs.moveSync('moved/here/hard', 'moved/here/soft', { overwrite: true })
  const seen = {
    trees: ['copy', 'moved'].map(listing),
    time: (await fs.stat('copy/hard')).mtimeMs,
    json: await fs.readJson('tree/ünï cödé.json'),
    failures: await Promise.all(
      [
        () => fs.copy('tree', 'tree/deep/inside'),
        () => fs.move('copy', 'tree'),
        () => fs.ensureDir('tree/hard/below'),
        () => fs.readJson('tree/hard'),
      ].map(failureOf),
    ),
  }
  await fs.emptyDir('copy')
  await fs.remove('tree')
  return { ...seen, left: [listing('copy'), await fs.pathExists('tree')] }
}
