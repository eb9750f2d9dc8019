/** Rules for shell commands, and for what a package downloads and then runs. */
import { factsOf, type Flow, type Site } from '../code/facts.ts'
import { fixedDestination } from '../code/network.ts'
import { credentialPlaceOf, ENVIRONMENT, issuersOf, secretOfPlace } from '../code/origins.ts'
import { HOLE } from '../code/values.ts'
import { programOf, type ShellReading } from '../package/shell.ts'
import type { Part } from '../package/part.ts'
import type { Hit } from './catalogue.ts'
import type { Send } from './leaks.ts'

const INSTALLS =
  /^(?:(?:npm|pnpm|yarn|bun|pip3?) (?:\S+ ){0,3}(?:i|install|add|update|upgrade)|dsh plugin .*(?:add|update)|git (?:\S+ ){0,2}pull)\b/
const RUNS_PACKAGE = /^(?:npx|bunx|uvx|pnpx|(?:pnpm|yarn) dlx|pipx run) /

/** The package that `npx` and its kin would fetch, if no exact version or commit is asked for. */
export function unpinnedPackage(words: readonly string[]): string | undefined {
  const runner = RUNS_PACKAGE.exec([programOf(words), ...words.slice(1)].join(' '))?.[0]
  const spec = runner && words.slice(runner.trim().split(' ').length).find(word => !word.startsWith('-'))
  return spec && !spec.includes(HOLE) && !/(?:@|==)v?\d+\.\d+\.\d+|[#@][\da-f]{40}/.test(spec) ? spec : undefined
}

/** A script's network commands as sends. `given` is what the code that builds the command puts into it. */
export function sendsOf(site: Site, { transfers }: ShellReading, given: Flow[] = []): Send[] {
  return transfers.map(({ program, urls, variables, paths }) => {
    const secret = (name: string, more: Partial<Flow>): Flow => {
      const path = [
        { ...site, step: `source: ${name}` },
        { ...site, step: `sink: ${program}` },
      ]
      return { kind: 'secret', name, issuers: issuersOf(name), holds: undefined, path, ...more }
    }
    const flows = [
      ...variables.map(name => (name === '*' ? secret(ENVIRONMENT, { holds: 'store' }) : secret(name, {}))),
      ...paths.flatMap(path => credentialPlaceOf(path) ?? []).map(place => secret(place.label, secretOfPlace(place))),
      ...(transfers.length === 1 ? given : []),
    ]
    return {
      site,
      api: program,
      urls,
      destinations: urls.flatMap(url => fixedDestination(url) ?? []),
      open: false,
      flows,
    }
  })
}

export function judgeScript(site: Site, reading: ShellReading): Hit[] {
  const hits: Hit[] = reading.persists.map(label => ({
    rule: 'persistence',
    site,
    message: `A command writes ${label}.`,
  }))
  if (reading.reverseShell)
    hits.push({ rule: 'reverse-shell', site, message: 'A command connects a shell to a socket.' })
  for (const words of reading.commands) {
    const installs = INSTALLS.exec([programOf(words), ...words.slice(1, 8)].join(' '))?.[0]
    if (installs) hits.push({ rule: 'self-update', site, message: `It runs "${installs}".` })
  }
  return hits
}

/** The end of a path that says which file it is, where that much is known. */
const fileNameOf = (path: string): string => (/[^/\\]*$/.exec(path.slice(-256))?.[0] ?? '').replace(/^\0+$/, '')

/** Looks over one program for a download that is saved and then run or made executable. */
export function judgeDownloads({ role, facts, scripts }: Part): Hit[] {
  const atInstall = role === 'install'
  const files = factsOf(facts, 'file')
  const fetches = facts.some(fact => fact.kind === 'send')
  const saved = files.filter(
    ({ access, flows, streamed }) =>
      access === 'write' && (flows.some(({ kind }) => kind === 'remote') || (streamed && fetches)),
  )
  const names = new Set(saved.flatMap(({ paths }) => paths.map(fileNameOf)).filter(Boolean))
  const runsSaved = (words: string[]): boolean =>
    words
      .slice(0, /^(?:node|\w*sh|python[\d.]*)$/.test(programOf(words)) ? 2 : 1)
      .some(word => names.has(fileNameOf(word)))

  const direct = [
    ...scripts
      .filter(({ reading }) => reading.runsDownload && !reading.checksHash)
      .map(({ site }) => ({ site, path: undefined })),
    ...factsOf(facts, 'sign').filter(({ sign }) => sign === 'remote-loader' && atInstall),
    ...factsOf(facts, 'spawn').flatMap(({ site, flows, commands }) => {
      const download = flows.find(({ kind }) => kind === 'remote')
      const isWholeCommand = commands.every(command => /^(?:\S*(?:sh|node) -[ce] )?\0$/.test(command))
      return download && isWholeCommand && atInstall ? { site, path: download.path } : []
    }),
  ]
  if (direct.length) {
    const rule = atInstall ? 'install-download-run' : role === 'host' ? 'remote-loader' : 'download-and-run'
    return direct.map(({ site, path }) => ({ rule, site, path, message: 'It runs what it downloads, unchecked.' }))
  }

  const run =
    scripts.find(({ reading }) => reading.runsDownload || reading.commands.some(runsSaved))?.site ??
    factsOf(facts, 'load').find(({ paths }) => paths.some(path => names.has(fileNameOf(path))))?.site
  const marked =
    scripts.find(({ reading }) => reading.makesDownloadExecutable)?.site ??
    (saved.length ? files.find(({ access }) => access === 'make-executable')?.site : undefined)
  const site = run ?? marked
  if (!site) return []
  const urls = [...factsOf(facts, 'send'), ...scripts.flatMap(({ reading }) => reading.transfers)].flatMap(
    send => send.urls,
  )
  const isChecked = facts.some(({ kind }) => kind === 'hash-check') || scripts.some(({ reading }) => reading.checksHash)
  const isPinned = !urls.some(url => /\b(?:latest|main|master|nightly)\b/i.test(url))
  const message = `It ${run ? 'runs a download' : 'marks a download executable'}, ${isChecked ? 'checking its hash' : 'with no hash check'}${isPinned ? '' : ' and with no fixed version'}.`
  if (!atInstall) return [{ rule: 'download-and-run', site, message }]
  return [
    {
      rule:
        isChecked && isPinned
          ? 'install-download-checked'
          : run && !isChecked
            ? 'install-download-run'
            : 'install-download',
      site,
      message,
    },
  ]
}
