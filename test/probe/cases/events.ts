// A case is a title, a plugin's code, its events, and any more files of that plugin.
// `a` is a file, `b` a free name, and `tree` a folder with a file, all in `dir`, which events show as ".".

export const READ = 'fs.read ./a'
export const CREATE = 'fs.write ./b'
export const SEND = 'net.send 127.0.0.1'
