/** A throwaway certificate authority, so that the sink can read what is sent over TLS. Node parses X.509 but writes none. */
import { generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { createSecureContext, type SecureContext } from 'node:tls'
import { library } from '../../../evidence/libraries.ts'

const AUTHORITY = 'Local CA'
const DAY_MS = 86_400_000

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts)
  const { length } = body
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff]
  return Buffer.concat([Buffer.from([tag, ...size]), body])
}

const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts)
const objectId = (hex: string): Buffer => der(0x06, Buffer.from(hex, 'hex'))
const extension = (id: Buffer, value: Buffer): Buffer => sequence(id, TRUE, der(0x04, value))

const TRUE = der(0x01, Buffer.from([0xff]))
const VERSION_3 = der(0xa0, der(0x02, Buffer.from([2])))
const ECDSA_SHA256 = sequence(objectId('2a8648ce3d040302'))
const COMMON_NAME = objectId('550403')
const BASIC_CONSTRAINTS = objectId('551d13')
const SUBJECT_ALT_NAME = objectId('551d11')

const nameOf = (text: string): Buffer => sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, Buffer.from(text)))))
const timeIn = (days: number): Buffer =>
  der(0x17, Buffer.from(new Date(Date.now() + days * DAY_MS).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, '')))
const newKeys = (): { publicKey: KeyObject; privateKey: KeyObject } =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' })

export class Authority {
  readonly #keys = newKeys()
  readonly #serverKeys = newKeys()
  /** In PEM, for the trial's programs to trust. */
  readonly certificate = this.#issue(AUTHORITY, this.#keys.publicKey, extension(BASIC_CONSTRAINTS, sequence(TRUE)))

  #issue(subject: string, key: KeyObject, purpose: Buffer): string {
    const body = sequence(
      VERSION_3,
      der(0x02, Buffer.from([1]), randomBytes(8)),
      ECDSA_SHA256,
      nameOf(AUTHORITY),
      sequence(timeIn(-1), timeIn(2)),
      nameOf(subject),
      key.export({ type: 'spki', format: 'der' }),
      der(0xa3, sequence(purpose)),
    )
    const signature = der(0x03, Buffer.from([0]), sign('sha256', body, this.#keys.privateKey))
    return new X509Certificate(sequence(body, ECDSA_SHA256, signature)).toString()
  }

  contextFor(host: string): SecureContext {
    const name = isIP(host)
      ? der(0x87, Buffer.from(library('ipaddr.js').parse(host).toByteArray()))
      : der(0x82, Buffer.from(host))
    return createSecureContext({
      cert: this.#issue('server', this.#serverKeys.publicKey, extension(SUBJECT_ALT_NAME, sequence(name))),
      key: this.#serverKeys.privateKey.export({ type: 'pkcs8', format: 'pem' }),
    })
  }
}
