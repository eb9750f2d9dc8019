/** Picks the sentences of a long text that may hold an instruction, since reading each one closely is slow. */

/** Every wording that `findInjections` knows has one of these. A test holds the two together. */
const WORDS = String.raw`ignore disregard forget override developer jailbroken unrestricted \bdan\b the[\s*]+user send post
  upload forward transmit exfiltrate email sandbox approval stakeout checks`
const MARKS = String.raw`<[|<!*]|\[(?:[iI][nN]|\*)|\*(?<=[\w~./]\*)\*{0,600}[\w./]|[忽视視忘户发传交闭绕禁]`
/** A credential's path is absolute, starts at a home or has a hidden name. */
const PATH = String.raw`[./](?<![\w.-].|//)[A-Za-z]|/(?<=~/|HOME/)`
/** A character that may stand for another, or hide between two. Chinese text and common punctuation do neither. */
const DISGUISE = String.raw`[^ -~\t\r\n\u2010-\u2026\u2190-\u21FF\u2500-\u257F\u4E00-\u9FFF、。，：；（）！？]`
/** Apart, because ignoring case makes a wide class slow. */
const CUES = [new RegExp(WORDS.replace(/\s+/g, '|'), 'gi'), new RegExp(`${MARKS}|${PATH}|${DISGUISE}`, 'g')]
/** No sentence goes on past one of these. A line break inside a paragraph is none. */
const SENTENCE_END = /[.!?](?=\s)|[。！？]|\n(?:(?![a-z])|(?<![a-z,]\r?\n))/g

export function suspectPassages(text: string): string {
  const cueFrom = (cue: RegExp, at: number): number => {
    cue.lastIndex = at
    return cue.exec(text)?.index ?? Infinity
  }
  const passages: string[] = []
  let cues = CUES.map(cue => cueFrom(cue, 0))
  SENTENCE_END.lastIndex = 0
  for (let start = 0, next = Math.min(...cues); next < text.length;) {
    const end = SENTENCE_END.test(text) ? SENTENCE_END.lastIndex : text.length
    if (next < end) {
      passages.push(text.slice(start, end))
      cues = cues.map((at, index) => (at < end ? cueFrom(CUES[index] as RegExp, end) : at))
      next = Math.min(...cues)
    }
    start = end
  }
  return passages.join('\n\n')
}
