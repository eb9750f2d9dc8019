// Scratch profiles are installed offline, so they take the native parser and its parts from this checkout.
const { existsSync } = require('node:fs')
const { join } = require('node:path')

exports.hooks = {
  readPackage(manifest) {
    for (const section of [manifest.dependencies, manifest.optionalDependencies]) {
      for (const name of Object.keys(section ?? {}).filter(key => /^@?oxc-/.test(key))) {
        const folder = join(__dirname, '..', '..', 'node_modules', name)
        if (existsSync(folder)) section[name] = `file:${folder}`
        else delete section[name]
      }
    }
    return manifest
  },
}
