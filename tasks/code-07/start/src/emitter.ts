export type Listener<T> = (payload: T) => void;

/** A synchronous event emitter. `Events` maps each event's name to its payload. */
export class Emitter<Events extends Record<string, unknown>> {
  private readonly listeners = new Map<keyof Events, Listener<any>[]>();

  on<K extends keyof Events>(event: K, listener: Listener<Events[K]>): () => void {
    const list = this.listeners.get(event) ?? [];
    list.push(listener);
    this.listeners.set(event, list);
    return () => this.off(event, listener);
  }

  once<K extends keyof Events>(event: K, listener: Listener<Events[K]>): () => void {
    const remove = this.on(event, (payload) => {
      listener(payload);
      remove();
    });
    return remove;
  }

  off<K extends keyof Events>(event: K, listener: Listener<Events[K]>): void {
    const list = this.listeners.get(event) ?? [];
    const index = list.indexOf(listener);
    if (index !== -1) list.splice(index, 1);
  }

  emit<K extends keyof Events>(event: K, payload: Events[K]): number {
    let called = 0;
    for (const listener of this.listeners.get(event) ?? []) {
      listener(payload);
      called += 1;
    }
    return called;
  }
}
