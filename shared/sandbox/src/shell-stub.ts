/**
 * What a command's shell runs. It shows in place of the command in its own command line. The script comes on
 * descriptor 3, as `forShell` writes it.
 */
export const SHELL_STUB =
  'read -rN9 -u3 opav && read -rN$opav -u3 opav && printf -v opav %b "$opav" && eval "unset opav; $opav"';

/** With its length first, bash need not read a script byte by byte. In ASCII, that length holds in every locale. */
export function forShell(script: string): string {
  const bytes = Buffer.from(script).toString('latin1');
  const ascii = bytes.replace(/[^ -[\]-~\n]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `${ascii.length}`.padStart(9, '0') + ascii;
}
