/** Each is a bundle of its own as well, so that a short read loads no other command. */
export const QUICK_COMMANDS = ['events', 'findings', 'calls', 'report']
