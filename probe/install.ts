import { syncBuiltinESMExports } from 'node:module'
import { guarded, noteGap } from './hook.ts'
import { hookChildProcess } from './hooks/child-process.ts'
import { hookCrypto } from './hooks/crypto.ts'
import { hookDgram } from './hooks/dgram.ts'
import { hookDns } from './hooks/dns.ts'
import { hookEvents } from './hooks/events.ts'
import { hookFs } from './hooks/fs.ts'
import { hookHttp } from './hooks/http.ts'
import { hookHttp2 } from './hooks/http2.ts'
import { hookNative } from './hooks/native.ts'
import { hookNet } from './hooks/net.ts'
import { hookPackages } from './hooks/packages.ts'
import { hookProcess } from './hooks/process.ts'
import { hookSqlite } from './hooks/sqlite.ts'
import { hookTls } from './hooks/tls.ts'
import { hookVm } from './hooks/vm.ts'
import { hookWorkers } from './hooks/worker.ts'
import { hookZlib } from './hooks/zlib.ts'
import { type Observer, probe } from './observer.ts'

/** Patches the built-ins. `preload` is the file that workers load. A family that fails is a gap, and the rest go on. */
export function installProbe(observer: Observer, preload: string): void {
  probe.observer = observer
  const families = {
    sqlite: hookSqlite,
    fs: hookFs,
    net: hookNet,
    tls: hookTls,
    http: hookHttp,
    http2: hookHttp2,
    dgram: hookDgram,
    dns: hookDns,
    zlib: hookZlib,
    child_process: hookChildProcess,
    worker_threads: () => hookWorkers(preload),
    process: hookProcess,
    native: hookNative,
    crypto: hookCrypto,
    vm: hookVm,
    events: hookEvents,
    packages: hookPackages,
  }
  for (const [name, install] of Object.entries(families)) {
    if (!guarded(name, () => (install(), true))) noteGap(`${name} could not be hooked`)
  }
  syncBuiltinESMExports()
}
