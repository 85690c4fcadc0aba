/** V8 skips quickly to a punctuation mark, but not to one of many words. So these start at the mark, and look back. */
const PUNCTUATED = [
  /_(?=[\w+/=.-]{20}|\d+_)(?<=(?:gsk|hf|lin_api|ntn|shp..|[rs]k_(?:live|test)|gh[pousr]|_pat|glc|glsa|ops|vc[piark]|figd|cfk|cf[ua]t|npm)_)/,
  /_authToken=/,
  /-(?:(?<=[abikoprty]-)(?:(?<=(?:xox.|xapp)-)|(?<=(?:sk|glpat|tskey|pypi)-)[\w-]{20})|(?:BEGIN|END) )/,
  /\.(?:eyJ|slack\.com|(?<=SG\.)\w+\.\w|(?<=hv[sbr]\.)[\w-]{90})/,
  /:\/\/[\w.%+-]{0,100}:[^\s@]{12,300}@/,
  /[:=](?=>?\s{0,4}["']?[\w+/-]{20})(?<=(?:(?:api|secret|access)[_-]?key|secret|password|token)["']?\s{0,4}.)/,
];

const CUES = [
  new RegExp(PUNCTUATED.map(({ source }) => source).join('|'), 'i'),
  /A[KS]IA[A-Z2-7]{16}|AIza[\w-]{35}/,
  /earer [\w.~+/-]{24}/,
  /dapi[\da-fA-F]{32}/,
];

/** False only for text that holds no key of any format. Nearly all text is such, and is spared some forty scans. */
export const mayHoldKey = (text: string) => CUES.some((cue) => cue.test(text));
