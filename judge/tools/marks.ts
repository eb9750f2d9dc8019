/**
 * A value is a plain string in which one private-use character stands for each part that only running would tell.
 * Such marks survive joining, quoting and a second parse, as in `sh -c "$(…)"`, so data is followed at no extra cost.
 */

export const UNKNOWN = '\uE000'
/** The content of a local file. Running it is as ordinary as running that file. */
export const STORED = '\uE001'
/** Where an expansion breaks a word in two. */
export const BREAK = '\uE002'
/** Marks from here on each stand for one origin in a trace. */
export const FIRST_ORIGIN = 0xe010

const MARK = /[\uE000-\uF8FF]/
const MARKS = new RegExp(MARK, 'g')
const ORIGINS = /[\uE010-\uF8FF]/g

export const isKnown = (value: string): boolean => !MARK.test(value)

/** Keeps text from outside from posing as a mark. */
export const unmarked = (text: string): string => text.replace(MARKS, '\uFFFD')

export const replaceMarks = (value: string, standIn: string): string => value.replace(MARKS, standIn)

export const originMarks = (value: string): string[] => [...new Set(value.match(ORIGINS))]

/** Something unknown that was made from these values. */
export const derivedFrom = (...values: string[]): string => UNKNOWN + originMarks(values.join('')).join('')
