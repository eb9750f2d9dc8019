import { printable, shellWord } from '../../evidence/text.ts'
import type { Words } from './answers.ts'

/** Safe to show and to paste: no word can end its quotes or its line. */
export const commandLine = (words: Words): string => printable(words.map(shellWord).join(' '))
