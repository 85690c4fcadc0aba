import { randomUUID } from 'node:crypto';
import { Base64UrlPaddedCodec, type ObjectStore, Objm, setSha256Backend } from '@nats-io/obj';
import { Setback } from '@opav/protocol';
import { getEach } from './guest.ts';
import type { Link } from './link.ts';
import { persist } from './persist.ts';
import { buckets } from './streams.ts';

setSha256Backend('native');

/** Each chunk is a synced write, so chunks are as large as the default payload limit allows. */
const CHUNK_BYTES = 512 * 1024;
/** The store's own reading leaves a consumer for five minutes, and a server may allow only 1,000. It is for the rare giant. */
const WALK_BYTES = 16 * CHUNK_BYTES;

/** Large things that belong to a task: packs, screenshots, long details. */
export class Blobs {
  readonly #link: Link;
  #opened: ObjectStore | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Returns the name to get it by. */
  put(task: string, bytes: Uint8Array): Promise<string> {
    return this.#use(async (store) => {
      const name = `${task}/${randomUUID()}`;
      await store.putBlob({ name, options: { max_chunk_size: CHUNK_BYTES } }, bytes);
      return name;
    });
  }

  async get(name: string): Promise<Uint8Array> {
    const bytes = await this.#use((store) => this.#read(store, name));
    // While a cluster changes leaders, a new object can be missed.
    if (!bytes) throw new Setback(`The stored object ${name} is gone; its task's history may have expired`);
    return bytes;
  }

  async #delete(name: string): Promise<void> {
    await this.#use(async (store) => {
      await store.delete(name);
      // The store leaves a marker for each deleted object, and markers would pile up for ever.
      const filter = `$O.${buckets.blobs}.M.${Base64UrlPaddedCodec.encode(name)}`;
      await this.#link.manager.streams.purge(`OBJ_${buckets.blobs}`, { filter });
    });
  }

  /** Deletes everything that belongs to these tasks. */
  async deleteOf(tasks: ReadonlySet<string>): Promise<void> {
    for (const { name } of await this.#use((store) => store.list())) {
      if (tasks.has(name.slice(0, name.indexOf('/')))) await this.#delete(name);
    }
  }

  async #read(store: ObjectStore, name: string): Promise<Uint8Array | null> {
    const info = await store.info(name);
    if (!info || info.deleted) return null;
    if (info.size > WALK_BYTES && !this.#link.guest) return store.getBlob(name);
    const chunks = [];
    for await (const { data } of getEach(this.#link, `OBJ_${buckets.blobs}`, `$O.${buckets.blobs}.C.${info.nuid}`)) {
      if (chunks.push(data) === info.chunks) break;
    }
    const bytes = Buffer.concat(chunks);
    return bytes.length === info.size ? bytes : null;
  }

  #use<T>(call: (store: ObjectStore) => Promise<T>): Promise<T> {
    return persist(async () => {
      this.#opened ??= await new Objm(this.#link.jetstream).open(buckets.blobs, !this.#link.guest);
      return call(this.#opened);
    }, this.#link.closed);
  }
}
