import { dollars, duration, safeLine } from '@opav/protocol';
import type { Channel, Notice } from './notice.ts';

const LINE_LENGTH = 600;

/** These three are all that Slack reads as control characters. Unescaped, `<!channel>` would call everybody. */
const asText = (line: string) =>
  safeLine(line, LINE_LENGTH).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function linesOf(notice: Notice): (string | null)[] {
  if (notice.type === 'task.ended') {
    const { id, status, title, reason, pullRequest, branch, runningSeconds, costUsd } = notice.status;
    const outcome = pullRequest ?? (branch && `Branch ${branch}`) ?? reason;
    return [`Task ${id} ${status} (${duration(runningSeconds)}, ${dollars(costUsd)})`, title, outcome];
  }
  const { id, task, trigger, summary } = notice.escalation;
  const waits = notice.type === 'escalation.reminder' ? 'is still waiting for' : 'needs';
  return [`Task ${task} ${waits} a decision (${trigger})`, summary, `opav approve ${id}, or decide in the console:`];
}

/** Slack's incoming-webhook format. The details stay in the console, behind its token. */
export function slack(url: URL): Channel {
  return {
    name: 'slack',
    url,
    request(notice) {
      const lines = linesOf(notice).flatMap((line) => (line ? [asText(line)] : []));
      const text = [...lines, notice.link].join('\n');
      return { body: JSON.stringify({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false }) };
    },
  };
}
