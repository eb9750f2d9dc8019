// tsx test/bench/scan.ts LABELS CHECKOUTS [--peer FOLDER] [--only accuracy,host,speed,scale]
//
// LABELS has a line for each plugin: { repo, capabilities: { label: evidence } }. CHECKOUTS holds each repository in a
// folder named owner+name, owner__name, owner/name or name. FOLDER is where @nodesecure/js-x-ray is installed.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'

import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { CODE_FILE } from '../../static/package/files.ts'
import { readFolder } from '../../static/sources/folder.ts'
import { CLI, HOST_MODULES, jsonLines, NODE, ROOT, scratchDir, writeTree } from '../support/scratch.ts'

const LABELS = ['network', 'subprocess', 'fs-write', 'credentials', 'dynamic-code']
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { peer: { type: 'string' }, only: { type: 'string' } },
})
if (positionals.length !== 2) throw new Error('Give the labels file and the folder of checkouts.')

const plugins = jsonLines(readFileSync(positionals[0], 'utf8')).map(row => {
  const names = [row.repo.replace('/', '+'), row.repo.replace('/', '__'), row.repo, row.repo.split('/')[1]]
  const folder = names.map(name => resolve(positionals[1], name)).find(existsSync)
  if (!folder) throw new Error(`There is no checkout of ${row.repo}.`)
  return { ...row, folder }
})
const { Scanner } = await import(pathToFileURL(join(ROOT, 'dist', 'api.js')).href)

const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)} % (${part} of ${whole})`
const count = (list, test) => list.filter(test).length

/** Runs a command, and gives its time on the clock and on the processor, its children's included. */
function timed(...command) {
  const { stderr } = spawnSync('bash', ['-c', 'TIMEFORMAT="%R %U %S"; time "$@" >/dev/null 2>&1', 'bash', ...command], {
    encoding: 'utf8',
  })
  const [wall, user, system] = stderr.trim().split(' ').map(Number)
  return { wall, cpu: user + system }
}

async function scanEach(folders) {
  const scanner = new Scanner()
  const reports = await Promise.all(folders.map(target => scanner.scan({ target, dependencies: false })))
  scanner.close()
  return reports
}

function printVerdicts(reports) {
  for (const verdict of ['block', 'warn'])
    console.log(
      `  ${verdict}: ${percent(
        count(reports, report => report.verdict === verdict),
        reports.length,
      )}`,
    )
  console.log(`  of these, incomplete: ${count(reports, report => !report.coverage.complete)}`)
  for (const { target, verdict, summary, error } of reports)
    if (verdict === 'block' || error) console.log(`  ${target}: ${summary}`)
}

async function accuracy() {
  const reports = await scanEach(plugins.map(({ folder }) => folder))
  const pairs = plugins.flatMap(({ repo, capabilities }, index) =>
    LABELS.map(label => ({
      repo,
      label,
      labelled: label in capabilities,
      found: label in reports[index].capabilities,
    })),
  )
  const right = count(pairs, ({ labelled, found }) => labelled && found)
  console.log(
    `  recall: ${percent(
      right,
      count(pairs, ({ labelled }) => labelled),
    )}`,
  )
  console.log(
    `  precision: ${percent(
      right,
      count(pairs, ({ found }) => found),
    )}`,
  )
  for (const { repo, label, labelled, found } of pairs)
    if (labelled !== found) console.log(`  ${found ? 'false' : 'missed'} ${label}: ${repo}`)
  printVerdicts(reports)
}

async function host() {
  const manifests = readdirSync(HOST_MODULES, { recursive: true }).filter(path =>
    /(?:^|\/node_modules\/)(?:@[^/]+\/)?[^/.@][^/]*\/package\.json$/.test(path),
  )
  printVerdicts(await scanEach(manifests.map(path => join(HOST_MODULES, path, '..'))))
}

/** Gives js-x-ray each listed file. One that it cannot parse costs it less, and still counts as done. */
const PEER_SCRIPT = `
  import { readFileSync } from 'node:fs'
  const { AstAnalyser, TsSourceParser } = await import(process.argv[1])
  for (const file of JSON.parse(readFileSync(process.argv[2], 'utf8'))) {
    const customParser = /\\.[cm]?tsx?$/.test(file) ? new TsSourceParser() : undefined
    try { new AstAnalyser().analyse(readFileSync(file, 'utf8'), { customParser }) } catch {}
  }`

function speed() {
  const walls = plugins.map(({ folder }) => timed(NODE, CLI, 'scan', folder).wall * 1000).sort((a, b) => a - b)
  console.log(`  one plugin from the shell: median ${walls[walls.length >> 1]} ms, slowest ${walls.at(-1)} ms`)

  const files = plugins.flatMap(({ folder }) =>
    [...readFolder(folder).files]
      .filter(([path]) => CODE_FILE.test(path))
      .map(([path, { size }]) => ({ path: join(folder, path), size })),
  )
  const megabytes = files.reduce((sum, { size }) => sum + size, 0) / 1e6
  const line = (name, { cpu, wall }) =>
    console.log(
      `  ${name}: ${megabytes.toFixed(1)} MB of code in ${cpu.toFixed(1)} s of CPU, ${wall.toFixed(1)} s on the clock`,
    )
  const ours = timed(NODE, CLI, 'scan', ...plugins.map(({ folder }) => folder))
  line('stakeout', ours)
  if (!values.peer) return console.log('  Give --peer to compare with js-x-ray.')
  const entry = pathToFileURL(resolve(values.peer, 'node_modules', '@nodesecure', 'js-x-ray', 'dist', 'index.js')).href
  const list = join(writeTree(scratchDir(), { list: files.map(({ path }) => path) }), 'list')
  const theirs = timed(NODE, '--input-type=module', '--eval', PEER_SCRIPT, entry, list)
  line('js-x-ray', theirs)
  console.log(
    `  throughput: ${(theirs.cpu / ours.cpu).toFixed(1)} times js-x-ray's by CPU, ${(theirs.wall / ours.wall).toFixed(1)} by the clock`,
  )
}

/** One plugin whose entry point imports more and more copies of a real module, so that all of it is host code. */
function scale() {
  const module = readFileSync(join(HOST_MODULES, '@deepseek-ai', 'dsh-tools', 'lib', 'index.js'))
  for (const megabytes of [12.5, 25, 50, 100]) {
    const names = Array.from(
      { length: Math.round((megabytes * 1e6) / module.length) },
      (_, index) => `part-${index}.js`,
    )
    const files = {
      'package.json': {},
      'index.js': names.map(name => `import './${name}'`).join('\n'),
      ...Object.fromEntries(names.map(name => [name, module])),
    }
    const folder = writeTree(scratchDir(), files)
    const { cpu } = timed(NODE, CLI, 'scan', folder, '--format', 'json', '--output', join(folder, 'report'))
    const { coverage } = JSON.parse(readFileSync(join(folder, 'report'), 'utf8')).reports[0]
    console.log(
      `  ${megabytes} MB: ${cpu.toFixed(1)} s of CPU, ${((1000 * cpu) / megabytes).toFixed(0)} ms per MB, ${coverage.complete ? 'complete' : 'INCOMPLETE'}`,
    )
  }
}

for (const part of [accuracy, host, speed, scale].filter(({ name }) => values.only?.includes(name) ?? true)) {
  console.log(part.name)
  await part()
}
