import type { Workspace } from '@opav/repo';
import type { Sandbox } from '@opav/sandbox';
import { Processes } from './processes.ts';

/** A task's sandbox, with its files and its processes. */
export class Workbench {
  readonly sandbox: Sandbox;
  readonly workspace: Workspace;
  readonly processes: Processes;
  /** What the model has yet to hear, such as a failed set-up. The next observation takes it. */
  readonly notices: string[];

  constructor(sandbox: Sandbox, workspace: Workspace, notices: string[]) {
    this.sandbox = sandbox;
    this.workspace = workspace;
    this.processes = new Processes(sandbox);
    this.notices = notices;
  }

  destroy(): Promise<void> {
    return this.sandbox.destroy();
  }
}
