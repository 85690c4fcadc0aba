/** Invisible, and ends what a forge would otherwise take for a mention or a reference. */
const JOINER = '\u2060';

/** Text that notifies nobody and closes no issue. */
export function muted(text: string): string {
  return text.replace(/(?<!\w)@(?=\w)|[#!](?=\d)|\bGH-(?=\d)|\/(?:issues|work_items)\/(?=\d)/gi, `$&${JOINER}`);
}

/** Markdown that shows as this very text, on one line. */
export function plain(text: string): string {
  return muted(text.replace(/\s+/g, ' ').trim())
    .replace(/[\\`*[\]~|$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|^[#>=+-]/gu, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2')
    .replace(/&(?=#?\w+;)/g, '&amp;')
    .replaceAll('<', '&lt;');
}

/** The same for many lines. None of them starts a line of the source, where GitLab would obey `/merge`. */
export function quote(text: string): string {
  const lines = text.trim().split(/\r\n?|\n/);
  return lines.map((line) => (line.trim() ? `> ${plain(line)}  ` : '>')).join('\n');
}
