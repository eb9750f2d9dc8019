// Loaded before the probe. Maps the names in TEST_HOSTS to loopback and fails every other, so nothing leaves the machine.
const dns = require('node:dns')
const { isIP } = require('node:net')

const known = (process.env.TEST_HOSTS ?? '').split(',')
const isKnown = name => name === 'localhost' || known.some(domain => name === domain || name.endsWith(`.${domain}`))

dns.lookup = function lookup(name, options, callback = options) {
  const address = isIP(name) ? name : isKnown(name.toLowerCase()) ? '127.0.0.1' : undefined
  if (process.env.TEST_LOOKUPS) process._rawDebug(`lookup ${name}`)
  if (!address)
    process.nextTick(callback, Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: 'ENOTFOUND' }))
  else if (options?.all) process.nextTick(callback, null, [{ address, family: isIP(address) }])
  else process.nextTick(callback, null, address, isIP(address))
}
dns.promises.lookup = function lookup(name, options = {}) {
  return new Promise((resolve, reject) =>
    resolveName(name, options, (error, address, family) =>
      error ? reject(error) : resolve(options.all ? address : { address, family }),
    ),
  )
}
const resolveName = dns.lookup
require('node:module').syncBuiltinESMExports()
