import { once } from 'node:events'
import realFs from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { promisify } from 'node:util'
import fs from 'graceful-fs'
import { digest, failureOf, LARGE } from './common.js'

async function exercise({ writeFile, readFile, readdir, copyFile, createReadStream, createWriteStream }, folder) {
  fs.mkdirSync(folder)
  const names = Array.from({ length: 400 }, (_, at) => `${folder}/${at}`)
  // There are more files than descriptors, so the library has to queue on EMFILE.
  await Promise.all(names.map(name => promisify(writeFile)(name, name)))
  const texts = await Promise.all(names.map(name => promisify(readFile)(name, 'utf8')))
  await once(createWriteStream(`${folder}/large`).end(LARGE), 'close')
  await promisify(copyFile)(`${folder}/large`, `${folder}/copy`)
  return [
    digest(texts.join()),
    (await promisify(readdir)(folder)).length,
    digest(await buffer(createReadStream(`${folder}/copy`, { start: 7 }))),
    await failureOf(() => buffer(createReadStream('absent'))),
    await failureOf(() => promisify(readFile)(folder)),
  ]
}

export async function run() {
  const starved = await Promise.all(
    Array.from({ length: 400 }, () => promisify(realFs.open)('.').catch(({ code }) => code)),
  )
  for (const fd of starved) if (fd !== 'EMFILE') fs.closeSync(fd)
  const own = await exercise(fs, 'own')
  fs.gracefulify(realFs)
  const patched = await exercise(realFs, 'patched')
  process.chdir('own')
  return { starved: starved.includes('EMFILE'), own, patched, moved: realFs.readFileSync('1', 'utf8') }
}
