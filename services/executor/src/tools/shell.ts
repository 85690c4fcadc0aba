import { BackgroundCommand } from '../workbench/background.ts';
import { doneWith, runCommand } from '../workbench/command.ts';
import { refused, succeeded, type Tool } from './tool.ts';

export const shell: Tool<'shell'> = {
  reach: 'world',
  inSandbox: true,
  async run(stint, { command, background, input }) {
    if (command.includes('\0'))
      return refused('unparsable', "A command cannot hold a NUL. Write it as $'\\0' or \\000.");
    const { sandbox, processes } = await stint.workbench();
    if (background) {
      const started = new BackgroundCommand(sandbox, command, stint.redactor);
      if (input !== undefined) started.command.write(input);
      const { id } = processes.add(started.command.id, command, started);
      return succeeded(`Started as process ${id}. Wait for it, read it, write to it or stop it with the process tool.`);
    }
    const ran = await runCommand(stint, sandbox, command, { input });
    processes.saw(ran.result.processes);
    return doneWith(stint, ran);
  },
};
