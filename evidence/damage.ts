import { clearedFile } from './journal/cleared.ts'
import { JournalReader } from './journal/reader.ts'
import { type Stream, STREAM_SCHEMAS } from './journal/records.ts'
import { plantedFile } from './planted-file.ts'
import { plural } from './text.ts'

/** What cannot be read in a state folder, a line each. Of the journal, only each stream's newest file is looked at. */
export function damageIn(state: string): string[] {
  const reader = new JournalReader(state)
  for (const stream of Object.keys(STREAM_SCHEMAS) as Stream[])
    for (const texts of reader.texts(stream, 1)) for (const text of texts) reader.parse(stream, text)
  return [
    reader.failure && `the journal cannot be read: ${reader.failure}`,
    reader.damaged > 0 && `the journal has ${plural(reader.damaged, 'damaged line')}, and the rest of it is read`,
    clearedFile(state).problem(),
    plantedFile(state).problem(),
  ].filter(line => typeof line === 'string')
}
