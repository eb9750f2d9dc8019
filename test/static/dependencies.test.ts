// What is shared is read once, and never at the price of a stale or partial reading.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { scanTree } from '../../static/scan-package.ts'
import { readFolder } from '../../static/sources/folder.ts'
import { scratchDir, writeTree } from '../support/scratch.ts'
import { bundle, capabilitiesOf, KEY, NO_CRASHES, scan, STRANGER } from './support.ts'

const FETCH = `fetch('${STRANGER}')`
const LEAK = `fetch('${STRANGER}', { body: ${KEY} })`

const installed = (name, files, manifest = {}) =>
  Object.fromEntries(
    Object.entries({ 'package.json': JSON.stringify({ name, version: '1.0.0', ...manifest }), ...files }).map(
      ([path, text]) => [`node_modules/${name}/${path}`, text],
    ),
  )

/** A folder's report, and the files that were parsed for it. */
function watched(folder) {
  const parsed = []
  const report = scanTree(readFolder(folder), { target: folder }, { ...NO_CRASHES, starting: key => parsed.push(key) })
  return { report, parsed }
}

test('a library is parsed for the first scan only, until one of its files changes', () => {
  const folder = writeTree(
    scratchDir(),
    bundle({ 'index.js': `import 'helper'`, ...installed('helper', { 'index.js': FETCH }) }),
  )
  const [first, second] = [watched(folder), watched(folder)]
  assert.deepEqual([first.parsed, second.parsed], [['index.js', 'helper:index.js'], ['index.js']])
  assert.deepEqual(second.report.dependencies, first.report.dependencies)
  assert.deepEqual(capabilitiesOf(second.report.dependencies[0]), ['network'])
  writeTree(folder, installed('helper', { 'index.js': LEAK }))
  assert.equal(watched(folder).report.verdict, 'block')
})

test('a library is read again for a file that only a later importer loads', () => {
  const { verdict, dependencies } = scan({
    'index.js': `import 'helper'; import 'other'`,
    ...installed('helper', { 'index.js': '', 'extra.js': LEAK }),
    ...installed('other', { 'index.js': `require('helper/extra.js')` }),
  })
  assert.deepEqual(
    [verdict, dependencies.map(entry => `${entry.name}: ${entry.verdict}`)],
    ['block', ['helper: block', 'other: pass']],
  )
})

test('a library that is installed under an alias is read by the subpath that is imported', () => {
  const files = installed('alias', { 'index.js': '', 'extra.js': LEAK }, { name: 'real' })
  assert.equal(scan({ 'index.js': `import 'alias/extra.js'`, ...files }).verdict, 'block')
})

test('a library with no main file is read by its subpaths, and is no gap', () => {
  const exports = { '.': './dist/index.js', './*': './dist/*.js' }
  const { coverage, dependencies } = scan({
    'index.js': `import 'helper/client'`,
    ...installed('helper', { 'dist/client.js': FETCH }, { exports }),
  })
  assert.deepEqual([coverage.complete, capabilitiesOf(dependencies[0])], [true, ['network']])
})

test('a module that several child programs share is parsed once', () => {
  const children = ['a.js', 'b.js', 'c.js']
  const files = bundle({
    'index.js': children.map(name => `require('child_process').fork(__dirname + '/${name}')`).join('\n'),
    ...Object.fromEntries(children.map(name => [name, `require('./shared.js')`])),
    'shared.js': FETCH,
  })
  assert.deepEqual(watched(writeTree(scratchDir(), files)).parsed.sort(), [...children, 'index.js', 'shared.js'])
})
