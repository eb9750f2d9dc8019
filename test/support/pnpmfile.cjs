// Scratch profiles are installed offline, so they take our one real dependency from this checkout.
const { join } = require('node:path')

exports.hooks = {
  readPackage(manifest) {
    const parser = join(__dirname, '..', '..', 'node_modules', 'oxc-parser')
    if (manifest.dependencies?.['oxc-parser']) manifest.dependencies['oxc-parser'] = `link:${parser}`
    return manifest
  },
}
