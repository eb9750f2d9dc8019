import { join } from 'node:path'
import { type Contract, CONTRACT_VERSION, type Declaration, declarationSchema, parseContract } from './contract.ts'
import { attempt, disk, readText, writeAtomically } from './disk.ts'
import { readManifest } from './profile.ts'
import { fileNameFor } from './text.ts'
import { validate } from './validate.ts'
import { messageOf, ROW_ID, UserError } from './words.ts'

export interface Loaded<T> {
  value?: T
  /** Why the file could not be used. */
  problem?: string
}

/** The operator's contracts: one YAML file for each plugin, with drafts and the last good copies in folders beside them. */
export class ContractStore {
  readonly #dir: string

  constructor(state: string) {
    this.#dir = join(state, 'contracts')
  }

  pathOf(plugin: string, folder: '' | 'drafts' | '.last-good' = ''): string {
    return join(this.#dir, folder, `${fileNameFor(plugin).replaceAll('%40', '@')}.yaml`)
  }

  plugins(): string[] {
    return (attempt(() => disk.readdirSync(this.#dir)) ?? []).flatMap(file =>
      file.endsWith('.yaml') ? (attempt(() => decodeURIComponent(file.slice(0, -'.yaml'.length))) ?? []) : [],
    )
  }

  /** The contract's text, or `undefined` where there is no such file. */
  textOf(plugin: string, folder: '' | 'drafts' = ''): string | undefined {
    const path = this.pathOf(plugin, folder)
    const text = readText(path)
    if (text === undefined && disk.existsSync(path))
      throw new UserError(`${path}: not a readable file of at most 4 MiB`)
    return text
  }

  /** A broken file loosens nothing: the last good copy holds, and with none, a file that says `enforce` allows nothing. */
  load(plugin: string, remember = true): Loaded<Contract> {
    const lastGood = this.pathOf(plugin, '.last-good')
    let text: string | undefined
    try {
      text = this.textOf(plugin)
      if (text === undefined) return {}
      const value = parseContract(text, this.pathOf(plugin), plugin)
      // A read-only state folder still has working contracts.
      if (remember && readText(lastGood) !== text) attempt(() => writeAtomically(lastGood, text ?? ''))
      return { value }
    } catch (error) {
      const previous = attempt(() => parseContract(readText(lastGood) ?? '', lastGood, plugin))
      const closed: Contract = { version: CONTRACT_VERSION, plugin, enforce: true, capabilities: [] }
      return {
        value: previous ?? (/^[^#\n]*enforce"?\s*:\s*["']?(?:true|yes)/im.test(text ?? '') ? closed : undefined),
        problem: messageOf(error),
      }
    }
  }

  /** @throws UserError, before anything is written, if the text is no contract for this plugin. */
  save(plugin: string, text: string): void {
    parseContract(text, this.pathOf(plugin), plugin)
    writeAtomically(this.pathOf(plugin), text)
    writeAtomically(this.pathOf(plugin, '.last-good'), text)
  }
}

/** What a plugin declares in its package.json. */
export function loadDeclaration(dir: string): Loaded<Declaration> {
  const declared = readManifest(dir)?.[ROW_ID]
  if (declared === undefined) return {}
  try {
    return { value: validate(declarationSchema, declared, `${join(dir, 'package.json')}: ${ROW_ID}`) }
  } catch (error) {
    return { problem: messageOf(error) }
  }
}
