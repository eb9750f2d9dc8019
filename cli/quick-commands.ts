/** Each is a bundle of its own as well, with a `start`, so that it loads no other command. */
export const QUICK_COMMANDS = ['run', 'doctor', 'events', 'findings', 'calls', 'report', 'contract', 'quarantine']
