// Takes the commands out of other people's files.
import { globSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { parse } from 'yaml'

interface Found {
  tool: 'bash' | 'pwsh'
  command: string
}

interface Job {
  'runs-on'?: unknown
  defaults?: { run?: { shell?: string } }
  steps?: { run?: unknown; shell?: string }[]
}

const inBash = (command: string): Found => ({ tool: 'bash', command })

function scripts(text: string): Found[] {
  const all: unknown[] = Object.values(JSON.parse(text.replace(/^\uFEFF/, '')).scripts ?? {})
  return all.filter(script => typeof script === 'string').map(inBash)
}

/** In a block with prompts, other lines are output. */
function shellLines(text: string): Found[] {
  return [...text.matchAll(/^``` ?(?:sh|bash|shell|zsh|console)\n([^]*?)^```/gm)].flatMap(([, block = '']) => {
    const lines = block.replaceAll('\\\n', ' ').split('\n')
    const prompted = lines.filter(line => /^\s*[$>] /.test(line)).map(line => line.trim().slice(2))
    return (prompted.length > 0 ? prompted : lines).map(line => inBash(line.trim()))
  })
}

/** A line that uses make's own variables is no shell command yet. */
function recipes(text: string): Found[] {
  const lines = text.replaceAll('\\\n', ' ').match(/^\t.+/gm) ?? []
  return lines
    .filter(line => !line.replaceAll('$$', '').includes('$'))
    .map(line => inBash(line.replace(/^[\s@+-]+/, '').replaceAll('$$', '$')))
}

/** Each step is one call, with a plain word for what the runner would fill in. */
function steps(text: string): Found[] {
  const workflow: Job & { jobs?: Record<string, Job> } = parse(text)
  return Object.values(workflow.jobs ?? {}).flatMap(job => {
    const usual = String(job['runs-on']).startsWith('windows') ? 'pwsh' : 'bash'
    return (job.steps ?? []).flatMap(({ run, shell = (job.defaults ?? workflow.defaults)?.run?.shell ?? usual }) => {
      if (typeof run !== 'string' || !/^(?:(?:ba)?sh|pwsh|powershell)\b/.test(shell)) return []
      return { tool: shell[0] === 'p' ? 'pwsh' : 'bash', command: run.replace(/\$\{\{[^]*?\}\}/g, 'value').trim() }
    })
  })
}

function commandsOf(file: string): Found[] {
  const text = readFileSync(file, 'utf8').replaceAll('\r', '')
  if (basename(file) === 'package.json') return scripts(text)
  if (basename(file) === 'Makefile') return recipes(text)
  return file.endsWith('.md') ? shellLines(text) : steps(text)
}

/** The distinct commands in the files that the patterns match. */
export function commandsIn(cwd: string, patterns: string[]): Found[] {
  const found = globSync(patterns, { cwd }).flatMap(file => commandsOf(join(cwd, file)))
  const real = found.filter(({ command }) => !/^(?:#.*)?$/.test(command))
  return [...new Map(real.map(each => [each.command, each])).values()]
}
