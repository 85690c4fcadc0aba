import type { Tree } from '../tree.ts';

/** The commands that an ecosystem's conventions give for one project. */
export interface Detected {
  setup: string[];
  lint: string[];
  test: string[];
  /** Set-up copies some of the project's own code among the dependencies, and may not renew an old copy. */
  copiesSource?: boolean;
  /** Set-up runs a script of the project's own, which may write among the dependencies. */
  runsSource?: boolean;
}

export interface Ecosystem {
  /** A folder that holds one of these files is a project. */
  markers: string[];
  /** Matches the names of the files that decide what `setup` fetches. */
  manifests: RegExp;
  /** Folders, by name or under `~/`, that `setup` fills. They suit any commit with the same manifests. */
  installed: string[];
  /** Folders in which its tools keep what they fetched or compiled. They suit any commit and any set-up. */
  caches: string[];
  detect(project: Tree): Promise<Detected>;
}
