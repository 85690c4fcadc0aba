import { serve, streamAnswer, textOf } from '../support/chat-server.ts';
import { finish, plan } from '../support/model.ts';

const SHELL_TOOLS = ['exec_command', 'shell_command', 'bash', 'shell'];
const flatten = (tools = []) =>
  tools.flatMap((tool) =>
    tool.tools ? flatten(tool.tools).map((inner) => ({ ...inner, namespace: tool.name })) : [tool.function ?? tool],
  );

/** Codex speaks only the Responses API. */
function streamResponse(response, turn, tool, input) {
  const item = input
    ? {
        type: 'function_call',
        call_id: `call_${turn}`,
        name: tool.name,
        namespace: tool.namespace,
        arguments: JSON.stringify(input),
      }
    : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  const events = [
    { type: 'response.created', response: { id: `resp_${turn}` } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id: `resp_${turn}`, usage } },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

function streamChat(response, raw, turn, tools, tool, input) {
  const isOpav = tools.some(({ name }) => name === 'finish');
  if (!input) {
    const done = finish('Done.', { message: 'fix: add the two numbers' });
    return streamAnswer(response, raw, turn, isOpav ? { calls: [done] } : { text: 'Done.' });
  }
  const calls = [...(isOpav && turn === 0 ? [plan('chore')] : []), { tool: tool.name, input }];
  return streamAnswer(response, raw, turn, { calls });
}

/**
 * A model that answers at once with the next shell command of a list, to any agent. A chat is found by its name in the
 * request. An item of the list may be a function, which is awaited and returns the command.
 */
export async function benchModel() {
  const chats = new Map();
  const server = await serve(async (raw, response, { url }) => {
    const arrivedAt = performance.now();
    const chat = chats.get(/chat-\d+/.exec(raw)?.[0]);
    const body = JSON.parse(raw);
    const items = body.messages ?? body.input;
    const tools = flatten([...(body.tools ?? []), ...items.flatMap((item) => item.tools ?? [])]);
    const tool = SHELL_TOOLS.map((name) => tools.find((each) => each.name === name)).find(Boolean);
    const last = items.findLast(({ role, type }) => role === 'tool' || type === 'function_call_output') ?? {};
    const record = { arrivedAt, bytes: Buffer.byteLength(raw), result: JSON.stringify(last.output ?? textOf(last)) };
    const turn = chat.turns.push(record) - 1;
    const step = chat.commands[turn];
    const command = typeof step === 'function' ? await step() : step;
    record.command = command;
    const input = command && { ['cmd' in tool.parameters.properties ? 'cmd' : 'command']: command };
    record.sentAt = performance.now();
    if (url.endsWith('/responses')) streamResponse(response, turn, tool, input);
    else streamChat(response, raw, turn, tools, tool, input);
  });
  return {
    url: `${server.url}/v1`,
    close: server.close,
    chat(commands) {
      const name = `chat-${chats.size}`;
      const turns = [];
      chats.set(name, { commands, turns });
      return {
        text: `Make the test in test.sh pass (${name})`,
        turns,
        /** From each reply to the next request. Throws unless every command ran, and each echo came back. */
        steps() {
          const lost = commands.findIndex(
            (_, turn) => !turns[turn + 1]?.result.includes(/^echo (\d+)$/.exec(turns[turn].command)?.[1] ?? ''),
          );
          if (lost >= 0) throw new Error(`Step ${lost} of ${name} did not run: ${turns[lost + 1]?.result}`);
          return commands.map((_, turn) => turns[turn + 1].arrivedAt - turns[turn].sentAt);
        },
      };
    },
  };
}
