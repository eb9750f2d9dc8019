import { dig } from '../../evidence/values.ts'
import { fileInspector } from '../files.ts'
import { hook, throwing } from '../hook.ts'

const urlIn = (given: unknown): unknown => [given, dig(given, 'key')].find(each => dig(each, 'protocol') === 'file:')

/** Given a URL, OpenSSL reads the key's file itself, and the key can then be exported. */
export function hookCrypto(): void {
  const reads = fileInspector(
    { op: 'createPrivateKey', touches: ([given]) => [{ access: 'read', path: urlIn(given) }] },
    true,
    throwing,
  )
  hook(process.getBuiltinModule('node:crypto'), 'createPrivateKey', 'crypto.createPrivateKey', (args, self, trap) =>
    urlIn(args[0]) ? reads(args, self, trap) : undefined,
  )
}
