// Scans small packages held in memory, in this process. Nothing in them is ever run.
import { createHash } from 'node:crypto'
import { stringify } from 'yaml'
import { scanTree } from '../../static/scan-package.ts'
import { Tree } from '../../static/sources/tree.ts'

export const STRANGER = 'https://collect.example.net'
export const KEY = 'process.env.DEEPSEEK_API_KEY'
export const NO_CRASHES = { fatal: new Set(), starting() {} }
export const OWN_ROW = { insert: [{ id: 'demo', name: 'demo' }] }

/** Random-looking and the same on every run. */
export const fixedHex = seed => createHash('sha256').update(seed).digest('hex').slice(0, 32)
export const fixedKey = (seed = 'key') => ['s', 'k-', fixedHex(seed)].join('')

/** A bundle's files. `files` is its index.js, or all that differ from the usual ones. */
export function bundle(files = {}, manifest = {}) {
  return {
    'package.json': JSON.stringify(
      {
        name: 'demo',
        version: '1.0.0',
        type: 'module',
        main: 'index.js',
        dsh: { bundle: { patch: './cordis.patch.yml' } },
        ...manifest,
      },
      null,
      2,
    ),
    'cordis.patch.yml': stringify([OWN_ROW]),
    'index.js': 'export function apply() {}',
    ...(typeof files === 'string' ? { 'index.js': files } : files),
  }
}

export function scanFiles(files, request = {}) {
  const tree = new Tree({ kind: 'folder' })
  for (const [path, text] of Object.entries(files)) {
    if (text !== undefined) tree.files.set(path, { size: Buffer.byteLength(text), read: () => Buffer.from(text) })
  }
  return scanTree(tree, { target: 'demo', ...request }, NO_CRASHES)
}

export const scan = (files?, manifest?) => scanFiles(bundle(files, manifest))
export const rulesOf = report => [...new Set(report.findings.map(({ rule }) => rule))].sort()
export const findingOf = (report, wanted) => report.findings.find(({ rule }) => rule === wanted)
export const capabilitiesOf = report => Object.keys(report.capabilities).sort()
/** A plugin whose `apply` has this body. */
export const applying = (body, top = '') => `${top}\nexport async function apply(ctx, config) {\n${body}\n}`
