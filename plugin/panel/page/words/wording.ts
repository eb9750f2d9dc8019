import { english } from './english.ts'
import { chinese } from './chinese.ts'

export type Language = 'en' | 'zh'

export type Wording = typeof english & {
  language: Language
  number(value: number): string
  /** The date and the time to the second. */
  moment(time: number): string
  /** The date and the time to the minute. */
  minute(time: number): string
  ago(time: number): string
  rule(rule: string): { title: string; next: string }
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const

function wordingOf(language: Language, words: typeof english): Wording {
  const clock = { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const
  const moments = new Intl.DateTimeFormat(language, { ...clock, second: '2-digit' })
  const minutes = new Intl.DateTimeFormat(language, clock)
  const numbers = new Intl.NumberFormat(language)
  const ages = new Intl.RelativeTimeFormat(language)
  const rules = new Map(Object.entries(words.rules))
  return {
    ...words,
    language,
    number: value => numbers.format(value),
    moment: time => moments.format(time),
    minute: time => minutes.format(Math.min(time, 8.64e15)),
    ago(time) {
      const age = Date.now() - time
      const [unit, length] = UNITS.find(([, each]) => age >= each) ?? []
      return unit && length ? ages.format(-Math.floor(age / length), unit) : words.justNow
    },
    rule: rule => rules.get(rule) ?? { title: rule, next: words.finding.next },
  }
}

const WORDINGS = { en: wordingOf('en', english), zh: wordingOf('zh', chinese) }

/** For a language tag such as `zh-CN`. */
export const wordingFor = (tag: string): Wording => WORDINGS[/^zh\b/i.test(tag) ? 'zh' : 'en']
