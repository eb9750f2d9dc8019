/** Patterns from lists of alternatives with spaces between. */

export const either = (...lists: string[]): string => `(?:${lists.join(' ').trim().split(/\s+/).join('|')})`

/** `_` is a space inside an alternative. */
export const phrases = (...lists: string[]): string => either(...lists).replaceAll('_', ' ')
