/** The files of one commit. */
export interface Tree {
  /** Every file's path from the root. */
  paths: readonly string[];
  /** A file's text, or undefined if there is no such file. */
  read(path: string): Promise<string | undefined>;
}

/** The part of a tree below `dir`, with paths relative to it. */
export function subtree(tree: Tree, dir: string): Tree {
  const prefix = `${dir}/`;
  return {
    paths: tree.paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length)),
    read: (path) => tree.read(prefix + path),
  };
}

/** The first of `names` that the tree has. */
export const firstOf = (tree: Tree, ...names: string[]) => names.find((name) => tree.paths.includes(name));

/** Reads a manifest. One that is broken counts as empty, and the package manager will say what is wrong with it. */
export function parseLoosely<T extends object>(text: string | undefined, parse: (text: string) => unknown): Partial<T> {
  try {
    return Object(parse((text ?? '').replace(/^\uFEFF/, '')));
  } catch {
    return {};
  }
}

export async function someHolds(project: Tree, paths: string[], pattern: RegExp): Promise<boolean> {
  for (const path of paths) if (pattern.test((await project.read(path)) ?? '')) return true;
  return false;
}
